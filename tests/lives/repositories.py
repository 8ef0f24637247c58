"""The start of a life: a random repository, clusters with nothing in them, and empty states."""

from dataclasses import replace
from random import Random

from lives.files import File, Ignore, Listing, Manifest, Object, Tree, below
from lives.model import Model, State
from lives.settings import EXTRAS, GENERATED, Place, Settings

BRANCHES = ("main", "next")
PATHS = ("clusters/a", "clusters/b", "clusters/c")
ENVS = ("prod", "test", "dev")
# Files that a commit may remove and a rule may ignore. Each directory also has a base.yaml, which
# stays, so that the directory does.
OPTIONAL = ("db.yaml", "cache.yaml", "team.yaml")


def config_map(name: str, namespace: str = "default") -> Object:
    return Object("ConfigMap", name, namespace)


def prefix_of(directory: str) -> str:
    """Starts the names of a directory's objects. The clusters' paths share one, as copies do."""
    return "root" if directory.startswith("clusters/") else directory.replace("/", "-")


def with_listing(tree: Tree, path: str, file: File | None) -> dict[str, File | None]:
    """The change to one manifest, and to the kustomization.yaml beside it if there is one."""
    directory, _, name = path.rpartition("/")
    changes = {path: file}
    listing = tree.get(f"{directory}/kustomization.yaml")
    if isinstance(listing, Listing):
        others = tuple(entry for entry in listing.resources if entry != name)
        changes[f"{directory}/kustomization.yaml"] = Listing((*others, name) if file else others)
    return changes


def git_owned_listing(place: Place) -> Tree:
    return {
        place.flux_listing: Listing((*GENERATED, "tenant.yaml")),
        f"{place.flux_directory}/tenant.yaml": Manifest((config_map("tenant"),)),
    }


def _change(tree: Tree, path: str, file: File | None) -> None:
    for changed, content in with_listing(tree, path, file).items():
        tree.pop(changed, None)
        tree |= {changed: content} if content else {}


def _child(name: str, path: str, env: str) -> Manifest:
    return Manifest((Object("Kustomization", name, "flux-system", path, env),))


def _directory(dice: Random, directory: str, variables: bool, child: Manifest | None) -> Tree:
    prefix = prefix_of(directory)
    base = replace(config_map(f"{prefix}-base"), env="${env}" if variables else "")
    files: Tree = {"base.yaml": Manifest((base,))}
    if dice.random() < 0.7:
        files["db.yaml"] = Manifest((config_map(f"{prefix}-db"),))
    if dice.random() < 0.4:
        suffix = "-${env:=none}" if variables and dice.random() < 0.5 else ""
        files["cache.yaml"] = Manifest((config_map(f"{prefix}-cache{suffix}"),))
    if variables and dice.random() < 0.4:
        team = f"{prefix}-${{env}}"
        files["team.yaml"] = Manifest((Object("Namespace", team), config_map("quota", team)))
    if child:
        files["child.yaml"] = child
    if dice.random() < 0.2:
        flux = ("flux-system",) if directory in PATHS else ()
        files["kustomization.yaml"] = Listing((*flux, *files))
    elif dice.random() < 0.25:
        files[".sourceignore"] = Ignore(dice.choice(OPTIONAL))
    return {f"{directory}/{name}": file for name, file in files.items()}


def _vary_path(dice: Random, tree: Tree, path: str, env: str) -> None:
    """Fills `path` with the first path's files, or with something near them."""
    tree |= {old.replace(PATHS[0], path): file for old, file in below(tree, PATHS[0]).items()}
    match dice.choice(("same", "same", "more", "less", "other apps", "other apps", "renamed")):
        case "more":
            _change(tree, f"{path}/more.yaml", Manifest((config_map("root-more"),)))
        case "less":
            _change(tree, f"{path}/{dice.choice(('db.yaml', 'child.yaml'))}", None)
        case "other apps":
            tree[f"{path}/child.yaml"] = _child("apps", "apps/green", env)
        case "renamed":
            tree[f"{path}/child.yaml"] = _child("web", "apps/blue", env)


def random_branches(dice: Random, variables: bool, git_owned: bool) -> dict[str, Tree]:
    def env() -> str:
        return dice.choice(("${env}", "${env}", "eu")) if variables else ""

    main: Tree = {}
    child = None
    for name in ("backup", "data")[dice.choice((0, 1, 1, 2)) :]:
        main |= _directory(dice, name, variables, child)
        child = _child(name, name, env())
    main |= _directory(dice, "apps/blue", variables, child)
    main |= _directory(dice, "apps/green", variables, None)
    apps_env = env()
    main |= _directory(dice, PATHS[0], variables, _child("apps", "apps/blue", apps_env))
    if git_owned:
        main |= git_owned_listing(Place("main", PATHS[0]))
    for path in PATHS[1:]:
        _vary_path(dice, main, path, apps_env)

    other = dict(main)
    optional = [path for path in main if path.endswith(OPTIONAL) and not path.startswith(PATHS)]
    match dice.choice(("same", "less", "less", "ignored")):
        case "less" if optional:
            _change(other, dice.choice(optional), None)
        case "ignored":
            other["apps/.sourceignore"] = Ignore(dice.choice(OPTIONAL))
    return dict(zip(BRANCHES, (main, other), strict=True))


def starting_model(dice: Random) -> Model:
    variables = dice.random() < 0.6
    listing = dice.choice(("default", "default", "override", "Git's"))
    first = Settings(
        env=ENVS[0] if variables else "",
        extras=tuple(EXTRAS)[: dice.choice((1, 2, 2))] if listing == "override" else None,
        network_policy=dice.random() < 0.3,
        prune_on_destroy=dice.random() < 0.25,
    )
    clusters, second = dice.choice(
        (
            (1, None),
            (1, None),
            (1, first),
            (2, None),
            (2, replace(first, cluster=1)),
            (2, replace(first, cluster=1, read_only=True)),
            (2, replace(first, cluster=1, path=PATHS[1])),
        )
    )
    states = {"A": State(first)} | ({"B": State(second)} if second else {})
    branches = random_branches(dice, variables, listing == "Git's")
    return Model(branches, [None] * clusters, states, has_webhook=dice.random() < 0.3)
