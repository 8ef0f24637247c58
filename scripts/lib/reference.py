"""Turns `terraform providers schema -json`, on standard input, into the Registry's reference pages.

A page takes its examples from the folder of examples/ that has its full name, such as
examples/resources/flux_ready/*.tf; the provider's are in examples/provider. The provider's page
also lists docs/guides, by their front matter.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

Json = dict[str, Any]
# The page and the path where a nested object is spelled out, by its attributes as JSON.
Described = dict[str, tuple[str, str]]

PROVIDER = "flux"
INDEX = "index.md"
# The folder in docs/ and examples/, the key in the schema, and the title.
KINDS = (
    ("resources", "resource_schemas", "Resource"),
    ("data-sources", "data_source_schemas", "Data Source"),
    ("actions", "action_schemas", "Action"),
    ("functions", "functions", "Function"),
)


def type_name(spelling: str | list[Any]) -> str:
    if isinstance(spelling, str):
        return "any type" if spelling == "dynamic" else spelling
    kind, inner = spelling
    return f"{kind} of {type_name(inner)}" if kind in ("list", "set", "map") else str(kind)


def heading_anchor(path: str) -> str:
    return "#" + path.replace(".", "")


def attribute_line(name: str, path: str, attribute: Json) -> str:
    if nested := attribute.get("nested_type"):
        mode = nested["nesting_mode"]
        shape = "object" if mode == "single" else f"{mode} of objects"
        facts = [f"[{shape}]({heading_anchor(path)})"]
    else:
        facts = [type_name(attribute["type"])]
    facts += [flag.replace("_", "-") for flag in ("sensitive", "write_only") if attribute.get(flag)]
    return f"- `{name}` ({', '.join(facts)}) {attribute.get('description', '')}".rstrip()


def group_of(attribute: Json) -> str:
    if attribute.get("required"):
        return "Required"
    return "Optional" if attribute.get("optional") else "Read-only"


def grouped_attributes(attributes: Json, prefix: str = "") -> Iterator[str]:
    for group in ("Required", "Optional", "Read-only"):
        lines = [
            attribute_line(name, prefix + name, attribute)
            for name, attribute in sorted(attributes.items())
            if group_of(attribute) == group
        ]
        if lines:
            yield f"{group}:" if prefix else f"### {group}"
            yield "\n".join(lines)


def nested_objects(attributes: Json, prefix: str = "") -> Iterator[tuple[str, Json]]:
    """Each object's path and attributes, with a parent before its children."""
    for name, attribute in sorted(attributes.items()):
        if nested := attribute.get("nested_type"):
            yield prefix + name, nested["attributes"]
            yield from nested_objects(nested["attributes"], f"{prefix}{name}.")


def attribute_sections(attributes: Json, page_name: str, described: Described) -> Iterator[str]:
    """The attributes by group, then each nested object, or a link to an equal one."""
    yield from grouped_attributes(attributes)
    repeated: tuple[str, ...] = ()
    for path, members in nested_objects(attributes):
        if path.startswith(repeated):
            continue
        yield f"### `{path}`"
        key = json.dumps(members, sort_keys=True)
        first_page, first_path = described.setdefault(key, (page_name, path))
        if (first_page, first_path) == (page_name, path):
            yield from grouped_attributes(members, f"{path}.")
            continue
        repeated += (f"{path}.",)
        owner, address = ("", "") if first_page == page_name else ("the provider's ", f"../{INDEX}")
        link = f"[`{first_path}`]({address}{heading_anchor(first_path)})"
        yield f"This object has the same attributes as {owner}{link}."


def guide_sections(docs: Path) -> Iterator[str]:
    rows = []
    for path in sorted(docs.glob("guides/*.md")):
        facts = yaml.safe_load(path.read_text().split("---\n")[1])
        summary = " ".join(facts["description"].split())
        rows.append(f"| [{facts['page_title']}](guides/{path.name}) | {summary} |")
    if rows:
        yield "## Guides"
        yield "\n".join(["| Guide | Covers |", "|---|---|", *rows])


def function_sections(name: str, function: Json) -> Iterator[str]:
    parameters = function.get("parameters", [])
    names = ", ".join(parameter["name"] for parameter in parameters)
    yield "## Signature"
    yield code("text", f"provider::{PROVIDER}::{name}({names})")
    yield "\n".join(attribute_line(p["name"], "", p) for p in parameters)
    yield f"The result's type is {type_name(function['return_type'])}."


def import_sections(folder: Path, identity: Json | None) -> Iterator[str]:
    command = folder / "import.sh"
    if command.exists() or identity:
        yield "## Import"
    if command.exists():
        yield code("shell", command.read_text())
    if identity:
        yield "An `import` block takes the resource's `id`, or an `identity` of these attributes:"
        yield "\n".join(
            attribute_line(name, "", attribute)
            for name, attribute in sorted(identity["attributes"].items())
        )


def code(language: str, text: str) -> str:
    return f"```{language}\n{text.strip()}\n```"


def page(title: str, description: str, examples: Path, sections: list[str]) -> str:
    summary = " ".join(description.split("\n\n")[0].split())
    front_matter = (
        "---\n# Generated by scripts/docs from the provider's schema. Do not edit.\n"
        f"page_title: {json.dumps(title)}\ndescription: {json.dumps(summary)}\n---"
    )
    usage = [code("terraform", path.read_text()) for path in sorted(examples.glob("*.tf"))]
    if usage:
        usage.insert(0, "## Example usage")
    parts = [front_matter, f"# {title}", description, *usage, *sections]
    return "\n\n".join(filter(None, parts)) + "\n"


def render(schema: Json, root: Path) -> dict[str, str]:
    """Each page's text, by its path in docs/."""
    provider = schema["provider"]["block"]
    in_provider: Described = {}
    sections = [
        *guide_sections(root / "docs"),
        "## Schema",
        *attribute_sections(provider["attributes"], INDEX, in_provider),
    ]
    examples = root / "examples"
    pages = {INDEX: page("Flux Provider", provider["description"], examples / "provider", sections)}
    for folder, key, kind in KINDS:
        for name, entry in schema.get(key, {}).items():
            page_name = f"{folder}/{name.removeprefix(f'{PROVIDER}_')}.md"
            own_examples = examples / folder / name
            if folder == "functions":
                description = f"{entry['summary']}\n\n{entry['description']}"
                sections = [*function_sections(name, entry)]
            else:
                description, attributes = (
                    entry["block"]["description"],
                    entry["block"]["attributes"],
                )
                sections = [
                    "## Schema",
                    *attribute_sections(attributes, page_name, {**in_provider}),
                ]
            if folder == "resources":
                identity = schema.get("resource_identity_schemas", {}).get(name)
                sections += import_sections(own_examples, identity)
            pages[page_name] = page(f"{name} ({kind})", description, own_examples, sections)
    return pages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="the folder that holds docs/ and examples/")
    parser.add_argument("--check", action="store_true", help="only report pages that are stale")
    arguments = parser.parse_args()

    (schema,) = json.load(sys.stdin)["provider_schemas"].values()
    docs: Path = arguments.root / "docs"
    wanted = {docs / name: t for name, t in render(schema, arguments.root).items()}
    present = {path for folder, _, _ in KINDS for path in (docs / folder).glob("*.md")}
    stale = sorted(
        path
        for path in present | wanted.keys()
        if not path.exists() or path.read_text() != wanted.get(path)
    )
    if arguments.check and stale:
        names = ", ".join(str(path.relative_to(arguments.root)) for path in stale)
        sys.exit(f"error: out of date: {names}. Run scripts/docs.")
    for path in stale:
        if path in wanted:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(wanted[path])
        else:
            path.unlink()


if __name__ == "__main__":
    main()
