"""Lists what a reader may search for by name, for `_static/search.js`.

Sphinx's own index splits "S.4" into a letter and a number, and then drops both.
"""

import json
from pathlib import Path

from docutils import nodes
from sphinx import addnodes

LIST = "search-items.js"


def item(kind, name, page, anchor):
    return {"kind": kind, "name": " ".join(name.split()), "page": page, "anchor": anchor}


def items_on(env, page, doctree):
    """The page's headings, numbered figures, tables and boxes, cited works, and Python names."""
    for section in doctree.findall(nodes.section):
        if section.children and isinstance(section[0], nodes.title) and section["ids"]:
            yield item("part", section[0].astext(), page, section["ids"][0])
    for kind, numbers in env.toc_fignumbers.get(page, {}).items():
        for anchor, number in numbers.items():
            pattern = env.config.numfig_format.get(kind, f"{kind.title()} %s")
            yield item("part", pattern % ".".join(map(str, number)), page, anchor)
    for entry in doctree.findall(nodes.citation):
        yield item("work", entry.next_node(nodes.paragraph).astext(), page, entry["ids"][0])
    for signature in doctree.findall(addnodes.desc_signature):
        if signature["ids"]:
            yield item("name", signature["fullname"], page, signature["ids"][0])
    for name, address in env.config.search_names.items():
        if address.startswith(f"{page}#"):
            yield item("name", name, *address.split("#"))


def setup(app):
    items = {}

    def collect(app, pagename, templatename, context, doctree):
        if doctree:
            items[pagename] = list(items_on(app.env, pagename, doctree))
        if pagename == "search":
            app.add_js_file(LIST, loading_method="defer")
            app.add_js_file("search.js", loading_method="defer")

    def write(app, error):
        if items and not error:
            reading_order = app.env.collect_relations()
            listed = [found for page in reading_order for found in items.get(page, [])]
            script = f"const SEARCH_ITEMS = {json.dumps(listed)};\n"
            Path(app.outdir, "_static", LIST).write_text(script, encoding="utf-8")

    app.add_config_value("search_names", {}, "html")
    app.connect("html-page-context", collect)
    app.connect("build-finished", write)
