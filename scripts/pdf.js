// Replaces the open page's article by those of all pages, with links turned into local ones.
/* global measureWidths */
async (pages) => {
  const numberOf = new Map(pages.map((page, k) => [page.url, k]));
  const book = document.querySelector("article.bd-article");
  const contents = document.createElement("nav");
  contents.className = "printed-contents";
  contents.innerHTML = "<h2>Contents</h2>";
  book.replaceChildren();

  for (const [k, { url, html }] of pages.entries()) {
    const article = new DOMParser().parseFromString(html, "text/html").querySelector("article.bd-article");
    article.querySelectorAll("details.code, .headerlink, .toctree-wrapper, script, source").forEach((e) => e.remove());
    article.querySelectorAll("details").forEach((e) => (e.open = true));
    article.querySelectorAll(".lecturepkg-explorer").forEach((e) => e.replaceChildren(e.querySelector("img")));
    article.querySelectorAll("[id]:not(svg *)").forEach((e) => (e.id = `p${k}-${e.id}`));
    article.querySelectorAll("img").forEach((e) => (e.src = new URL(e.getAttribute("src"), url)));
    for (const link of article.querySelectorAll("a[href]")) {
      const target = new URL(link.getAttribute("href"), url);
      const page = numberOf.get(target.href.split("#")[0]);
      if (page !== undefined) link.href = `#p${page}` + target.hash.replace("#", "-");
      else if (target.protocol === "file:") link.removeAttribute("href");
    }
    const part = Object.assign(document.createElement("div"), { id: `p${k}`, className: "printed-page" });
    const title = article.querySelector("h1").textContent;
    part.append(...article.childNodes);
    book.append(part);
    if (k === 0) book.append(contents);
    else {
      const entry = Object.assign(document.createElement("a"), { href: `#p${k}`, textContent: title });
      entry.dataset.nested = url.includes("/reference/api/");
      contents.append(entry);
    }
  }

  document.title = book.querySelector("h1").textContent;
  document.body.replaceChildren(Object.assign(document.createElement("div"), { className: "bd-content" }));
  document.body.firstChild.append(book);
  await MathJax.typesetPromise([book]);
  await document.fonts.ready;
  measureWidths();
  await Promise.all([...document.images].map((image) => image.decode()));
}
