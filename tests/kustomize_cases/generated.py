"""Random inputs. Each function takes a seeded Random and returns a map of paths to content."""

import json
from random import Random
from typing import Any

Files = dict[str, Any]

NAMES = ["a", "b", "c"]
SCALARS = [
    *("x", "yes", "n", "true", "'true'", "null", "~", "", "''", "1", '"1"', "1.0", "0x1f", "017"),
    *("1e3", "1_0", "1000000", "2.5e-7", "12:30", "2001-02-03", "'2001-02-03'", "'*'", "a b"),
]
PIECES = [
    *("a", "word", "Z", "0", "10", "1.5", "e3", "no", "é", "日本", "😀", "\xa0", "\u2028x"),
    *(" ", " ", "  ", "\n", "\n", "\t", "\r", "\x1b", "x" * 70, "---", "..."),
    *"-_.:#,'\"\\/[]{}&*!|>%@`?=<~+",
]


def text(random: Random) -> str:
    return "".join(random.choices(PIECES, k=random.choice([1, 1, 2, 3, 6, 25])))


def block_scalar(random: Random) -> str:
    lines = random.choices(["", "one", "two words", "  deeper", "# hash", "a: b", "end "], k=4)
    header = random.choice("|>") + "2" + random.choice(["", "-", "+"])
    return "\n    ".join([header, *lines, "last"]) + random.choice(["", "\n"])


def documents(random: Random) -> Files:
    """Strings, keys and numbers of every form, for the reader and the writer."""
    lines = ["kind: A", "metadata: {name: a}", "values:"]
    for i in range(150):
        number = "".join(random.choices("0012789._-+exob", k=random.randint(1, 6))).lstrip("-")
        quoted = json.dumps(text(random), ensure_ascii=False).replace("\u2028", "\\L")
        key = json.dumps(random.choice(["k", "K", "k_", "k.", "é"]) + str(i * 7 % 150))
        lines += [f"  {key}: {random.choice([quoted, number, block_scalar(random)])}"]
        lines += [f"  nested{i}: [{{{quoted}: [{quoted}]}}]"]
    return {"kustomization.yaml": {"resources": ["a.yaml"]}, "a.yaml": "\n".join(lines) + "\n"}


def flow(value: Any) -> str:
    """YAML in which each string is written as it stands."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {flow(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(flow(item) or "null" for item in value) + "]"
    return str(value)


def block(value: Any, indent: str = "\n") -> str:
    """The same in block style."""
    if value and isinstance(value, dict):
        return "".join(
            f"{indent}{key}: {block(item, indent + '  ')}" for key, item in value.items()
        )
    if value and isinstance(value, list):
        return "".join(f"{indent}- {block(item, indent + '  ')}" for item in value)
    return flow(value)


class Maker:
    """Objects and settings over so few names that they often meet."""

    def __init__(self, random: Random) -> None:
        self.random = random
        self.pick = random.choice

    def yaml(self, value: Any) -> str:
        return self.pick([block, block, flow])(value)

    def some(self, fields: dict[str, Any], share: float = 0.5) -> dict[str, Any]:
        return {key: value for key, value in fields.items() if self.random.random() < share}

    def pairs(self) -> dict[str, str]:
        return self.some({name: self.pick(SCALARS) for name in NAMES})

    def strings(self) -> dict[str, str]:
        return {self.pick(NAMES): self.pick(["x", "z", "1", "true"])}

    def directive(self, patch: bool) -> dict[str, str]:
        return self.some({"$patch": self.pick(["delete", "replace", "merge"])}, 0.12 * patch)

    def keyed(self, patch: bool, make: Any) -> list[Any]:
        items = [make() | self.directive(patch) for _ in range(self.random.randint(0, 3))]
        return items + [marker for marker in [self.directive(patch)] if marker]

    def name(self) -> dict[str, str]:
        return self.some({"name": self.pick(NAMES)}, 0.95)

    def container(self, patch: bool) -> dict[str, Any]:
        def port() -> dict[str, Any]:
            rest = {"protocol": self.pick(["TCP", "UDP"]), "name": self.pick(NAMES)}
            return {"containerPort": self.pick([80, 81, 82])} | self.some(rest)

        fields = {
            "image": self.pick(["a", "a:1", "'b@sha256:1'", "'r:5/a:2'"]),
            "args": [self.pick(["$(V)", "x$(V)$$"]), self.pick(NAMES)],
            "env": self.keyed(patch, lambda: self.name() | {"value": self.pick(SCALARS)}),
            "envFrom": [{"configMapRef": {"name": self.pick(NAMES)}}],
            "ports": self.keyed(patch, port),
            "resources": self.pairs() | self.directive(patch),
        }
        return self.name() | self.some(fields)

    def workload(self, patch: bool = False) -> dict[str, Any]:
        pod = {
            "containers": self.keyed(patch, lambda: self.container(patch)),
            "volumes": self.keyed(patch, lambda: self.name() | {"secret": {"secretName": "a"}}),
            "nodeSelector": self.pairs() | self.directive(patch),
            "serviceAccountName": self.pick(NAMES),
        }
        template = {"spec": self.some(pod, 0.8)} | self.some({"metadata": {"labels": self.pairs()}})
        return {"spec": {"template": template} | self.some({"replicas": self.pick([1, "'2'"])})}

    def metadata(self, name: str) -> dict[str, Any]:
        finalizers = self.random.sample(NAMES, 2)
        rest = {"labels": self.pairs(), "annotations": self.pairs(), "finalizers": finalizers}
        return {"name": name} | self.some(rest)

    def object(self, kind: str, name: str) -> str:
        subject = {"kind": "ServiceAccount", "name": self.pick([*NAMES, "default"])}
        rbac = "rbac.authorization.k8s.io"
        binding = {
            "roleRef": {"apiGroup": rbac, "kind": self.pick(["Role", "ClusterRole"]), "name": "a"},
            "subjects": [subject | self.some({"namespace": self.pick(["default", "m", "o"])})],
        }
        api_version, body = {
            "Deployment": ("apps/v1", self.workload()),
            "Widget": ("example.com/v1", self.workload()),
            "CronJob": ("batch/v1", {"spec": {"jobTemplate": self.workload()}}),
            "Service": ("v1", {"spec": {"selector": self.pairs()}}),
            "Secret": ("v1", {"data": self.pairs()}),
            "ServiceAccount": ("v1", {}),
            "Role": (f"{rbac}/v1", {"rules": [{"resourceNames": NAMES}]}),
            "ClusterRole": (f"{rbac}/v1", {}),
            "RoleBinding": (f"{rbac}/v1", binding),
            "ClusterRoleBinding": (f"{rbac}/v1", binding),
        }[kind]
        metadata = self.metadata(name) | self.some({"namespace": self.pick(["m", "o"])}, 0.3)
        return self.yaml({"apiVersion": api_version, "kind": kind, "metadata": metadata} | body)

    def merge_patch(self, name: str) -> str:
        head = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": self.metadata(name)}
        return self.yaml(head | self.workload(patch=True))

    def json_patch(self) -> str:
        path = self.pick(["/metadata/annotations/a", "/metadata/labels", "/extra"])
        value = self.pairs() if path.endswith("labels") else self.pick(SCALARS)
        return "- " + flow({"op": "add", "path": path, "value": value})

    def replacement(self) -> dict[str, Any]:
        paths = ["metadata.labels.r", "metadata.annotations.a", "extras.[name=a].value"]
        options = {"create": True} | self.some({"delimiter": "-", "index": self.pick([-1, 0, 5])})
        target = {"select": self.target(), "fieldPaths": [self.pick(paths)], "options": options}
        return {"sourceValue": self.pick(["x", "1", "true", "a-b"]), "targets": [target]}

    def target(self) -> dict[str, str]:
        fields = {
            "name": self.pick(["a", "[bc]", "p-.*"]),
            "namespace": self.pick(["default", "o"]),
        }
        return self.some(fields | {"labelSelector": self.pick(["a", "!b", "a!=x"])}, 0.25)

    def settings(self, layer: str) -> dict[str, Any]:
        image = {"newName": "r:5/a", "newTag": "3", "digest": "sha256:2", "tagSuffix": "-s"}
        label = self.some({"includeSelectors": True, "includeTemplates": True})
        patches = [
            {
                "target": self.target() | {"kind": "Deployment|Widget"},
                "patch": self.merge_patch("x"),
            },
            {"target": self.target(), "patch": self.json_patch()},
        ]
        fields = {
            "namespace": self.pick(["m", "o"]),
            "namePrefix": self.pick(["p-", "q-"]),
            "nameSuffix": "-s",
            "commonLabels": self.strings(),
            "labels": [{"pairs": self.strings()} | label],
            "commonAnnotations": self.strings(),
            "images": [{"name": self.pick(["a", "b", "r:5/a"])} | self.some(image)],
            "patches": self.random.sample(patches, 2),
            "configMapGenerator": [{"name": layer, "literals": [f"k={text(self.random)}"]}],
            "replacements": [self.replacement()],
        }
        return self.some(fields, 0.35)


def merges(random: Random) -> Files:
    """Strategic merges, with directives, repeated keys and missing keys."""
    maker = Maker(random)
    names = [f"d{i}" for i in range(12)]
    head = {"apiVersion": "apps/v1", "kind": "Deployment"}
    objects = [maker.yaml(head | {"metadata": maker.metadata(n)} | maker.workload()) for n in names]
    patches = [
        {"patch": maker.merge_patch(name)} | maker.some({"target": {"name": name}})
        for name in names + names[:4]
    ]
    return {
        "kustomization.yaml": {"resources": ["a.yaml"], "patches": patches},
        "a.yaml": "\n---\n".join(objects),
    }


def layers(random: Random) -> Files:
    """Two bases, a component and an overlay, each with a mixture of settings."""
    maker = Maker(random)
    kinds = ["Deployment", "Widget", "CronJob", "Service", "Secret", "ServiceAccount", "Role"]
    kinds += ["ClusterRole", "RoleBinding", "ClusterRoleBinding"]
    files: Files = {}
    for base in ("a", "b"):
        files[f"{base}/all.yaml"] = "\n---\n".join(maker.object(kind, base) for kind in kinds)
        files[f"{base}/kustomization.yaml"] = {"resources": ["all.yaml"]} | maker.settings(base)
    files["c/kustomization.yaml"] = {"kind": "Component", "resources": []} | maker.settings("c")
    service = {"apiVersion": "v1", "kind": "Service", "name": "a"}
    extras = {
        "vars": [{"name": "V", "objref": service}],
        "buildMetadata": ["originAnnotations", "transformerAnnotations"],
        "sortOptions": {"order": "fifo"},
    }
    top = {"resources": ["a", "b"], "components": ["c"]} | maker.some(extras, 0.3)
    return files | {"kustomization.yaml": top | maker.settings("top")}
