"""Mends what the theme gives each page: its scripts and its Colab button."""


def drop_thebe(app, pagename, templatename, context, doctree):
    """Jupyter Book always loads Thebe, and declares its settings twice, which is a script error."""
    context["script_files"] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename} {script.attributes.get('body')}"
    ]


def redirect_colab(app, pagename, templatename, context, doctree):
    """The theme gives Binder and Colab the same branch, but Colab needs the built notebooks."""
    branch = app.config.colab_branch
    for group in context.get("header_buttons", []):
        for button in group.get("buttons", []):
            if button.get("text") == "Colab":
                button["url"] = button["url"].replace("/blob/HEAD/", f"/blob/{branch}/")


def setup(app):
    app.add_config_value("colab_branch", "HEAD", "html")
    app.connect("html-page-context", drop_thebe, priority=900)
    app.connect("html-page-context", redirect_colab, priority=900)
