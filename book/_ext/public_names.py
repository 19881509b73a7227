"""Shows an attribute's type beside its name, and as users write it: with no internal module."""

import re

MODULE = re.compile(r"\bmedianmodel\.(?:[a-z_]\w*\.)+(?=[A-Z])")


def move_types_up(app, what, name, member, options, lines):
    """Napoleon puts the type under the description. As an option, it joins the name."""
    attribute = None
    for place, line in enumerate(list(lines)):
        if line.startswith(".. attribute::"):
            attribute = place
        elif line.lstrip().startswith(":type:") and attribute is not None:
            del lines[place]
            lines.insert(attribute + 1, MODULE.sub("", line).replace("pandas.", "pd."))


def setup(app):
    app.connect("autodoc-process-docstring", move_types_up, priority=900)
