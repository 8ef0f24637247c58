"""The generator behind scripts/docs, on the schema of tests/drivers/note_provider."""

import pytest

from lab.programs import ROOT, ProgramError, built, run


@pytest.fixture
def generate(terraform, tmp_path):
    terraform.use_provider(built("tests/drivers/note_provider"))
    schema = terraform.run("providers", "schema", "-json").stdout.encode()
    return lambda *args: run(
        "python", ROOT / "scripts/lib/reference.py", tmp_path, *args, stdin=schema
    )


def test_pages_show_attributes_rules_defaults_and_examples(generate, tmp_path):
    examples = tmp_path / "examples/resources/flux_note"
    examples.mkdir(parents=True)
    (examples / "resource.tf").write_text('resource "flux_note" "a" {}\n')
    guide = tmp_path / "docs/guides/notes.md"
    guide.parent.mkdir(parents=True)
    guide.write_text('---\npage_title: "Notes"\ndescription: |-\n  How to\n  keep them.\n---\n')
    generate()

    expected = {
        "index.md": [
            "| [Notes](guides/notes.md) | How to keep them. |",
            "### `store`",
            "- `directory` (string) A path. Defaults to `.`.",
        ],
        "resources/note.md": [
            '```terraform\nresource "flux_note" "a" {}\n```',
            "### Required\n\n- `name` (string) The file's name. Changing it replaces the resource.",
            "- `limits` ([map of objects](#limits))",
            "- `secret_wo` (string, sensitive, write-only)",
            "Must be `fail`, `throw`",
            "### Read-only\n\n- `revision` (number)",
            "## Import",
        ],
        "data-sources/greeting.md": ["- `whom` (string) Whom to greet. Defaults to `world`."],
        "actions/count.md": ["- `to` (number) Where to stop. Defaults to `2`."],
        "functions/lower.md": ["provider::flux::lower(text)", "- `text` (string) Must not be"],
    }
    for name, passages in expected.items():
        text = (tmp_path / "docs" / name).read_text()
        assert [passage for passage in passages if passage not in text] == [], text


def test_check_names_edited_missing_and_left_over_pages_and_writes_nothing(generate, tmp_path):
    docs = tmp_path / "docs"
    generate()
    generate("--check")
    (docs / "index.md").write_text("edited")
    (docs / "resources/note.md").rename(docs / "resources/gone.md")
    (docs / "guide.md").write_text("not generated")

    stale = "docs/index.md, docs/resources/gone.md, docs/resources/note.md. Run"
    with pytest.raises(ProgramError, match=f"out of date: {stale}"):
        generate("--check")
    assert (docs / "index.md").read_text() == "edited"

    generate()
    generate("--check")
    assert (docs / "guide.md").exists()
