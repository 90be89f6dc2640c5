// Finds a query in BOOK_TEXT, which scripts/site/search.py writes, and ranks the pages that have it.
// Stemmer and stopwords are Sphinx's.
/* global BOOK_TEXT, Stemmer, stopwords */
/* exported rankPages */
const rankPages = (() => {
  // What one occurrence is worth in each part of a passage, in the order in which excerpts are sought.
  const WORTH = { prose: 1, heading: 6, code: 0.3, signature: 0.3 };
  const TITLE = 30;
  // The reference repeats a term in every entry, but it is the chapter that explains it.
  const REFERENCE = 0.1;
  // The field abbreviates these, and the book's prose spells them out.
  const SPELLED_OUT = new Map([
    ["cv", "cross validation"],
    ["gbm", "gradient boosting"],
    ["oob", "out of bag"],
    ["rf", "random forest"],
    ["shap", "Shapley"],
  ]);
  const FILLERS = new Set([...stopwords, "what", "why", "how", "when", "which", "do", "does"]);

  const stemmer = new Stemmer();
  const stems = new Map();

  // Hyphens and underscores part words, and accents are ignored.
  function wordsOf(text = "") {
    return [...text.matchAll(/[\p{L}\p{N}]+/gu)].map(({ 0: written, index: start }) => {
      if (!stems.has(written)) {
        const plain = written.toLowerCase().normalize("NFD").replace(/\p{M}/gu, "");
        stems.set(written, { plain, stem: stemmer.stemWord(plain) });
      }
      return { ...stems.get(written), start, end: start + written.length };
    });
  }

  // Where the terms stand next to each other, as [start, end] in the text.
  function occurrences(words, terms, same) {
    const found = [];
    for (let at = 0; at + terms.length <= words.length; at++)
      if (terms.every((term, k) => same(words[at + k], term)))
        found.push([words[at].start, words[at + terms.length - 1].end]);
    return found;
  }

  // A passage with the whole phrase, or failing that with each of its words, which is worth far less.
  function searchPassage(passage, phrase, same) {
    const parts = Object.keys(WORTH).map((part) => [part, wordsOf(passage[part])]);
    const search = (terms) => {
      const places = parts.map(([part, words]) => [part, occurrences(words, terms, same)]);
      const score = places.reduce((sum, [part, found]) => sum + WORTH[part] * found.length, 0);
      const [part, found] = places.find(([, found]) => found.length) ?? [];
      return { passage, score, part, found };
    };
    const whole = search(phrase);
    if (whole.score || phrase.length === 1) return { ...whole, isPhrase: true };
    const each = phrase.filter(isTelling).map((term) => search([term]));
    const rarest = each.reduce((a, b) => (b.score < a.score ? b : a), each[0] ?? whole);
    return { ...rarest, score: rarest.score / 20, isPhrase: false };
  }

  const isTelling = (word) => !FILLERS.has(word.plain);

  // Whether the query is this exercise's number, or this API entry's name and not also a plain word such as "margins".
  function isNamed(passage, query) {
    const name = query.toLowerCase().replace(/\(\)$/, "");
    if (/^exercise \d+\.\d+$/.test(name)) return `${passage.heading} `.toLowerCase().startsWith(`${name} `);
    const isCode = /[_.]/.test(name) || /^[A-Z]\w*[A-Z]\w*$/.test(passage.heading);
    return Boolean(passage.signature) && isCode && `.${passage.id}`.toLowerCase().endsWith(`.${name}`);
  }

  function searchPage(page, query, phrases, same) {
    const best = (passage) =>
      phrases.map((phrase) => searchPassage(passage, phrase, same)).reduce((a, b) => (b.score > a.score ? b : a));
    const hits = page.passages
      .map((passage) => ({ ...best(passage), isNamed: isNamed(passage, query) }))
      .filter((hit) => hit.score || hit.isNamed)
      .sort((a, b) => b.isNamed - a.isNamed || b.score - a.score);
    const inTitle = TITLE * phrases.some((phrase) => occurrences(wordsOf(page.title), phrase, same).length);
    const score = hits.reduce((sum, hit) => sum + hit.score, inTitle) * (page.explains ? 1 : REFERENCE);
    const tier = hits.some((hit) => hit.isNamed) ? 2 : Number(hits.some((hit) => hit.isPhrase));
    return { page, hits, score, tier };
  }

  return (query) => {
    const words = wordsOf(query);
    // "The margin" asks for "margin", but "out of bag" keeps its "of".
    const phrase = words.some(isTelling)
      ? words.slice(words.findIndex(isTelling), words.findLastIndex(isTelling) + 1)
      : words;
    if (!phrase.length) return [];
    const spelled = phrase.flatMap((word) => (SPELLED_OUT.has(word.plain) ? wordsOf(SPELLED_OUT.get(word.plain)) : word));
    const phrases = spelled.length > phrase.length ? [phrase, spelled] : [phrase];
    const rank = (same) =>
      BOOK_TEXT.map((page) => searchPage(page, query, phrases, same))
        .filter((result) => result.hits.length)
        .sort((a, b) => b.tier - a.tier || b.score - a.score);
    const results = rank((word, term) => word.stem === term.stem);
    return results.length ? results : rank((word, term) => word.plain.includes(term.plain));
  };
})();
