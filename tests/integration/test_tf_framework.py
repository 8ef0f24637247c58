"""The framework, as the real Terraform and OpenTofu see it through tests/drivers/note_provider."""

import base64
import json

import pytest

from lab.hcl import Expression, block
from lab.programs import built
from lab.waiting import wait_until

NOTE = "flux_note.this"


def with_notes(workspace):
    workspace.use_provider(built("tests/drivers/note_provider"))
    return workspace


@pytest.fixture
def either(terraform_or_tofu):
    return with_notes(terraform_or_tofu)


@pytest.fixture
def only_terraform(terraform):
    return with_notes(terraform)


def note(**attributes):
    return block('resource "flux_note" "this"', **{"name": "a"} | attributes)


def instance(workspace):
    return workspace.state()["resources"][0]["instances"][0]


def test_resource_is_created_updated_replaced_and_destroyed(either):
    either.write(note(limits={"x": {}}, tags=["b", "a"], secret_wo="hush"))
    either.apply()
    stored = either.resources()[NOTE]
    assert (stored["text"], stored["limits"], stored["revision"]) == (
        "blank",
        {"x": {"most": 3}},
        1,
    )
    assert (either.directory / "a.secret").read_text() == "hush"
    assert "hush" not in either.state_path.read_text()
    assert either.plan().changes == {}

    large = "x" * (5 << 20)  # past gRPC's default limit
    either.write(large, "large")
    either.write(note(text=Expression('file("large")')))
    assert either.apply().changes == {NOTE: "update"}
    assert (either.directory / "a").read_text() == large

    either.write(note(name="b"))
    assert either.apply().changes == {NOTE: "replace"}
    assert "The note will be lost" in either.destroy().warning_text
    assert not (either.directory / "a").exists()
    assert not (either.directory / "b").exists()
    assert list(either.tmp.iterdir()) == []


def test_values_may_be_unknown_at_any_depth_and_dynamic_ones_keep_their_type(either):
    config = """
        resource "terraform_data" "later" {
          input = { store = { directory = "sub" }, word = "%s" }
        }
        provider "flux" { store = terraform_data.later.output.store }
        resource "flux_note" "this" {
          name   = "a"
          tags   = ["x", "y-${terraform_data.later.output.word}"]
          limits = { x = { most = length(terraform_data.later.output.word) } }
          anything = {
            numbers = [0.1, 0.5, -7, 18446744073709551617]
            typed   = [toset(["b", "a"]), tomap({ k = true }), tostring(null), null]
            later   = [terraform_data.later.output.word]
          }
        }
    """
    for word in ("one", "three"):
        either.write(config % word)
        either.apply()
        stored = either.resources()[NOTE]
        assert stored["limits"] == {"x": {"most": len(word)}}
        assert stored["anything"]["value"] == {
            "numbers": [0.1, 0.5, -7, 18446744073709551617],
            "typed": [["a", "b"], {"k": True}, None, None],
            "later": [word],
        }
    assert (either.directory / "sub" / "a").exists()
    assert either.plan().changes == {}


@pytest.mark.parametrize(
    ("fault", "words"),
    [("fail", "the disk said \ufffd"), ("throw", "out of ink"), ("stray", "`text` did not turn")],
)
def test_failed_create_stores_nothing(only_terraform, fault, words):
    only_terraform.write(note(fault=fault))
    assert words in only_terraform.apply(check=False).error_text
    assert only_terraform.resources() == {}


def test_failed_update_or_delete_keeps_the_prior_state_and_private_data(either):
    either.write(note(text="first", fault="stay"))
    either.apply()
    before = instance(either)
    private = json.loads(base64.b64decode(before["private"]))
    assert json.loads(base64.b64decode(private["planned"])) == "first"

    either.write(note(text="second", fault="fail"))
    assert "Cannot update the resource" in either.apply(check=False).error_text
    assert instance(either) == before
    assert "the note stays" in either.destroy(check=False).error_text
    assert instance(either) == before


def test_ctrl_c_cancels_a_running_operation(either):
    either.write(note(fault="hang"))
    applying = either.start_apply()
    wait_until((either.directory / "a").exists, "the operation to start")
    applying.interrupt()
    assert "hanging: " in applying.wait(check=False, timeout=60).error_text
    assert either.resources() == {}


def test_invalid_value_is_reported_at_its_attribute(only_terraform):
    only_terraform.write(note(fault="sulk"))
    (error,) = only_terraform.validate(check=False).errors
    assert error.detail.endswith('or `stay`: it is "sulk".')
    assert error.code.strip() == 'fault = "sulk"'


def test_older_state_gains_defaults_and_plans_nothing(either):
    either.write(note())
    either.apply()
    state = either.state()
    state["resources"][0]["instances"][0]["attributes"] = {"name": "a", "retired": True}
    either.state_path.write_text(json.dumps(state))
    assert either.plan("-refresh=false").changes == {}


@pytest.mark.parametrize("key", ['id = "a"', 'identity = { name = "a" }'])
def test_resource_is_imported_with_its_text_as_terraform_spells_it(only_terraform, key):
    only_terraform.write("cafe\u0301", "a")
    only_terraform.write(note(text="caf\u00e9") + f"import {{\nto = {NOTE}\n{key}\n}}\n")
    assert only_terraform.apply().changes == {NOTE: "import"}
    assert instance(only_terraform)["identity"] == {"name": "a"}


def test_moved_block_takes_a_resource_over_from_another_provider_address(either):
    program = built("tests/drivers/note_provider")
    either.use_mirror(program, "example.com/other/flux")
    either.init()
    either.write(note(text="kept"))
    either.apply()
    before = instance(either)

    either.use_mirror(program)
    either.write(
        block('resource "flux_note" "new"', name="a", text="kept")
        + f"moved {{\nfrom = {NOTE}\nto = flux_note.new\n}}\n"
    )
    either.init()
    assert either.apply().changes == {"flux_note.new": "move"}
    assert "terraform.local/local/flux" in either.state()["resources"][0]["provider"]
    assert instance(either) == before


def test_data_source_and_function_answer(either):
    config = """
        data "flux_greeting" "this" {}
        output "greeting" { value = data.flux_greeting.this.text }
        output "lowered" { value = provider::flux::lower("%s") }
    """
    either.write(config % "LOUD")
    either.apply()
    assert either.outputs() == {"greeting": "hello world", "lowered": "loud"}
    either.write(config % "")
    assert "there is nothing to lower" in either.plan(check=False).error_text


def test_action_streams_its_progress_and_then_its_outcome(only_terraform):
    only_terraform.write("""
        action "flux_count" "two" {}
        action "flux_count" "four" {
          config { to = 4 }
        }
    """)

    def progress(result):
        return [e["hook"]["message"] for e in result.events if e["type"] == "action_progress"]

    counted = only_terraform.apply("-invoke=action.flux_count.two")
    assert progress(counted) == ["counted 1", "counted 2"]
    failed = only_terraform.apply("-invoke=action.flux_count.four", check=False)
    assert len(progress(failed)) == 3
    assert "nothing comes after three" in failed.error_text
