// Puts what is asked for by name, such as "Table S.4" or an author, ahead of Sphinx's own results,
// makes accents optional, and keeps menus out of the snippets. SEARCH_ITEMS comes from _ext/search_items.py.
"use strict";

(() => {
  const unaccented = (text) => text.normalize("NFD").replace(/\p{Mark}/gu, "");

  // "Fig. S1" and "Figure S.1" both give ["fig", "s.1"].
  const words = (text) => unaccented(text).toLowerCase()
    .replace(/\bs\.? ?(?=\d)/g, "s.")
    .replace(/\b(fig|table|condition|lemma|theorem)(ure)?s?\b/g, "$1")
    .match(/(s\.)?\d+(\.\d+)*|\p{Letter}+/gu) ?? [];

  // Python's names may come with anything before a dot, as in "fit.top()".
  const lastName = (text) => text.trim().toLowerCase().replace(/\(\)$/, "").split(".").at(-1);
  const isSupplementNumber = (word) => word.startsWith("s.");

  function isAskedFor({ kind, name }, query) {
    if (kind === "name") return lastName(name) === lastName(query);
    let asked = words(query);
    // Such a number names its item, whatever else is said of it.
    if (asked.some(isSupplementNumber)) {
      asked = asked.filter((word) => isSupplementNumber(word) || ["fig", "table"].includes(word));
    }
    // A work is named by its authors and year. Other things are named with a number.
    const own = words(kind === "work" ? name.slice(0, name.indexOf(")")) : name);
    const specific = kind === "work" ? /\p{Letter}{2}/u : /\d/;
    const isPartOfName = asked.every((word) => own.includes(word) || ["et", "al"].includes(word));
    const hasWholeName = own.every((word) => asked.includes(word));
    return own.some((word) => asked.includes(word) && specific.test(word) && word !== "and") &&
      (isPartOfName || hasWholeName);
  }

  // In the form of Sphinx's results, whose titles are HTML.
  function asResult({ kind, name, page, anchor }) {
    const { docnames, titles, filenames } = Search._index;
    const position = docnames.indexOf(page);
    const title = document.createElement("span");
    title.textContent = name;
    const description = kind === "work" ? "reference" : titles[position];
    return [page, title.innerHTML, `#${anchor}`, description, Infinity, filenames[position]];
  }

  for (const index of [Search._index.terms, Search._index.titleterms]) {
    for (const term of Object.keys(index).filter((word) => unaccented(word) !== word)) {
      const plain = unaccented(term);
      index[plain] = [...new Set([index[plain] ?? [], index[term]].flat())];
    }
  }

  // Sphinx would quote from all of <main>, which holds the theme's menus too.
  Search.htmlToText = (html, anchor) => {
    const article = new DOMParser().parseFromString(html, "text/html").querySelector("article");
    article.querySelectorAll(".headerlink, script, style, details.hide > summary, .downloads, .how-to-run")
      .forEach((part) => part.remove());
    return (article.querySelector(anchor || "section") ?? article).textContent;
  };

  const { _parseQuery: parseQuery, _performSearch: searchText } = Search;
  Search._parseQuery = (query) => {
    const [, wanted, unwanted, toHighlight, objects] = parseQuery(unaccented(query));
    // The S of "S.4" would light up every s on the page.
    const highlighted = [...toHighlight].filter((word) => word.length > 1);
    localStorage.setItem("sphinx_highlight_terms", highlighted.join(" "));
    return [query, wanted, unwanted, new Set(highlighted), objects];
  };
  Search._performSearch = (query, ...terms) => {
    const found = SEARCH_ITEMS.filter((item) => isAskedFor(item, query));
    const firstOnItsPage = (item) => item === found.find(({ name, page }) => name === item.name && page === item.page);
    const named = found.filter(firstOnItsPage).map(asResult);
    const isNew = ([page, , anchor]) => !named.some(([other, , at]) => other === page && at === anchor);
    // Sphinx shows the last result first.
    return [...searchText(query, ...terms).filter(isNew), ...named.reverse()];
  };
})();
