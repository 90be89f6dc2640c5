// Shows the results of a search: each page, with excerpts from its best passages.
/* global rankPages */
(() => {
  const PASSAGES_SHOWN = 3;
  const CONTEXT = 110;

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  function excerpt({ passage, part, found }) {
    // A match in the heading alone is shown by the passage's first words.
    const [text, places] = part && part !== "heading" ? [passage[part], found] : [passage.prose, []];
    const [start, end] = places[0] ?? [0, CONTEXT];
    const from = start > CONTEXT ? start - CONTEXT + text.slice(start - CONTEXT, start).search(/\s|$/) : 0;
    const to = end + CONTEXT + text.slice(end + CONTEXT).search(/\s|$/);
    const shown = element("p", { className: "excerpt" }, from ? "…" : "");
    let at = from;
    for (const [first, last] of places) {
      if (first < at || last > to) continue;
      shown.append(text.slice(at, first), element("mark", {}, text.slice(first, last)));
      at = last;
    }
    shown.append(text.slice(at, to), to < text.length ? " …" : "");
    return shown;
  }

  // The browser marks the text that follows ":~:", and goes to the section if it cannot find it.
  function fragment({ passage, part, found, isNamed }) {
    if (part !== "prose" || isNamed) return `#${passage.id}`;
    const [start, end] = found[0];
    const before = passage.prose.slice(0, start).match(/(?<=^|\s)(\p{L}{2,},? ){1,3}$/u);
    if (!before) return `#${passage.id}`;
    const quote = (text) => encodeURIComponent(text.trim()).replaceAll("-", "%2D");
    return `#${passage.id}:~:text=${quote(before[0])}-,${quote(passage.prose.slice(start, end))}`;
  }

  function result({ page, hits }) {
    const passages = hits.slice(0, PASSAGES_SHOWN).map((hit) => {
      const link = element("a", { href: page.url + fragment(hit) }, hit.passage.heading);
      return element("li", {}, link, excerpt(hit));
    });
    const href = page.url + (hits[0].isNamed ? fragment(hits[0]) : "");
    return element("li", {}, element("a", { href }, page.title), element("ul", {}, ...passages));
  }

  const query = new URLSearchParams(location.search).get("q")?.trim() ?? "";
  for (const box of document.querySelectorAll("input[name=q]")) box.value = query;
  if (!query) return document.querySelector(".bd-search-container input").focus();
  const results = rankPages(query);
  document.getElementById("search-results").append(...results.map(result));
  const count = ["No page matches", "One page matches"][results.length] ?? `${results.length} pages match`;
  document.getElementById("search-status").textContent = `${count} “${query}”.`;
})();
