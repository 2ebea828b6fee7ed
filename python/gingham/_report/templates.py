"""Fills the pages' templates."""

import jinja2


def fill_template(name: str, /, **values: object) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("gingham", "_report"), autoescape=True
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    # A name may hold a stray byte of a file's name, which UTF-8 cannot.
    return templates.get_template(name).render(values).encode(errors="replace").decode()
