# Each case is a kustomization, whose `resources` are [app.yaml] unless it has its own, beside:
#   files    more files, as text or as the document that they hold
#   refused  words of the engine's error, where kustomize must refuse the case too

# Resources
objects pass through: {}
bases, directories and JSON files:
  resources: [one.json, base]
  bases: [old]
  files:
    one.json: '{"kind": "A", "metadata": {"name": "a"}, "n": 1.50, "s": "\u00e9\t"}'
    base/kustomization.yml: {resources: [b.yaml], namePrefix: x-}
    base/b.yaml: {kind: B, metadata: {name: b}}
    old/Kustomization: {resources: [../base], nameSuffix: -y}
lists are unpacked:
  resources: [sole.yaml, mixed.yaml]
  sortOptions: {order: fifo}
  files:
    sole.yaml: "kind: List\nitems:\n- {kind: A, metadata: {name: a, annotations: {v: 1.0}}}\n"
    mixed.yaml: |
      kind: BList
      items: [{kind: B, metadata: {name: b, annotations: {v: 1.0, n: }}}, {kind: List, items: null}]
      ---
      {kind: AllowList, metadata: {name: c}}
      --- # nothing
      ---
      {}
scalars keep their meaning:
  resources: [a.yaml]
  files:
    a.yaml: |
      kind: A
      metadata: {name: a, annotations: {a: yes, b: 0x10, c: null, d: [x], e: 2001-01-01}}
      numbers: [0x1F, 0o17, 0o+7, "0o+7", 0b-1, "0b-1", .9_, 017, 089, 1_000, +1, -0, 1.0, .5, 1e3, 1e21, 1234567.5, 0.0000001, 18446744073709551616]
      words: [yes, Off, y, True, NULL, ~, "", "1", 1:20, 1.2.3, <<a, =, !!str 1, !!float 1, !custom x]
      times: [2001-1-1, "2001-01-01", 2001-01-01T01:02:03.50+00:00, 2001-01-01 01:02:03, 2001-02-30]
      order: {a10: 1, a2: 1, aB: 1, a_b: 1, A: 1, "1": 1, é: 1}
      folded: >
        one
          indented
        two
      kept: |+
        text

      bytes: !!binary aGk=
      flow: {nothing: , time: 2001-01-01T01:02:03+00:00}
anchors and merge keys:
  resources: [a.yaml]
  files:
    a.yaml: |
      kind: A
      metadata: {name: &name a}
      first: &first {a: 1, b: *name}
      second: &second {a: 2, c: 2}
      both: {c: 3, <<: [*first, *second]}
local configuration is left out:
  resources: [app.yaml, local.yaml]
  files:
    local.yaml: |
      {kind: A, metadata: {name: a, annotations: {config.kubernetes.io/local-config: "true"}}}
      ---
      {kind: A, metadata: {name: b, annotations: {config.kubernetes.io/local-config: "false", config.kubernetes.io/index: "1"}}}
field names in any case: {NameSpace: other, nameprefix: a-}
no resources: {resources: []}
a missing file: {resources: [nowhere.yaml], refused: "resources[0]: nowhere.yaml does not exist"}
the same object twice: {resources: [app.yaml, ./app.yaml], refused: is defined twice}
an object without a name:
  {resources: [a.yaml], files: {a.yaml: "\nkind: A\n"}, refused: "a.yaml:2: the A has no metadata.name"}
a number as a key:
  resources: [a.yaml]
  files: {a.yaml: "{kind: A, metadata: {name: a}, data: {80: x}}"}
  refused: "data: a key that looks like a number"
a generated key that looks like a number:
  {configMapGenerator: [{name: a, literals: [8080=web]}], refused: a key that looks like a number}
a repeated key:
  resources: [a.yaml]
  files: {a.yaml: "{kind: A, metadata: {name: a}, data: {a: x, a: y}}"}
  refused: repeated
text after a separator:
  resources: [a.yaml]
  files: {a.yaml: "{kind: A, metadata: {name: a}}\n--- {kind: A, metadata: {name: b}}\n"}
  refused: "a.yaml:2: only a comment"
a file above the kustomization:
  resources: [base]
  files: {base/kustomization.yaml: {resources: [../app.yaml]}}
  refused: app.yaml is not in or below base
a cycle:
  {resources: [base], files: {base/kustomization.yaml: {resources: [..]}}, refused: makes a cycle}
two kustomization files: {files: {kustomization.yml: {}}, refused: keep one of them}
an empty kustomization: {resources: null, refused: the kustomization is empty}
an unknown field: {patchs: [], refused: 'unknown field "patchs"'}
a number for a string: {images: [{name: nginx, newTag: 1.2}], refused: "images[0].newTag must be a string in quotes"}
another kind: {kind: Other, refused: kind must be}

# Components
components work on what is there:
  components: [part]
  namePrefix: top-
  files:
    part/kustomization.yaml:
      kind: Component
      replicas: [{name: web, count: 4}]
      configMapGenerator: [{name: settings, namespace: shop, behavior: merge, literals: [a=b]}]
a component as a resource:
  resources: [part]
  files: {part/kustomization.yaml: {kind: Component, resources: []}}
  refused: belongs under components

# Strategic merge
lists merge by key:
  patches:
    - patch: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: shop, finalizers: [c, b], labels: {tier: null}}
        spec:
          template:
            spec:
              containers:
                - {name: new, image: new, env: [{name: X, $patch: delete}]}
                - {name: proxy, $patch: delete}
                - name: main
                  args: [only]
                  env: [{name: B, valueFrom: null, value: b}, {name: C}]
                  ports: [{containerPort: 53, protocol: TCP, name: dns}]
                  resources: {limits: {cpu: 2, memory: 3}}
directives replace maps and lists:
  patches:
    - target: {kind: Deployment}
      patch: |
        kind: Any
        metadata: {name: any}
        spec:
          selector: {$patch: replace, other: 1}
          template:
            metadata: {$patch: delete}
            spec: {containers: [{$patch: replace}, {name: sole}], volumes: [{$patch: delete}]}
a custom resource's lists are replaced:
  patches: [{target: {kind: Widget}, patch: "{kind: W, metadata: {name: w}, spec: {containers: [{name: main}]}}"}]
a patch deletes objects:
  patches: [{target: {name: web}, patch: "{$patch: delete, kind: W, metadata: {name: w}}"}]
a targeted patch makes null annotations text:
  patches: [{target: {kind: Deployment}, patch: "{kind: W, metadata: {name: w, annotations: {owner: null}}}"}]
several patches in one file:
  patches: [{path: patches.yaml}]
  files: &two
    patches.yaml: |
      {apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop}, spec: {ports: [{port: 81}]}}
      ---
      {apiVersion: v1, kind: Namespace, metadata: {name: shop}, $patch: delete}
patchesStrategicMerge by path and inline:
  patchesStrategicMerge: [patches.yaml, "{apiVersion: example.com/v1, kind: Widget, metadata: {name: web}, a: 1}"]
  files: *two
options allow a new name and kind:
  patches:
    - target: {kind: ConfigMap}
      options: {allowNameChange: true}
      patch: "{kind: Other, metadata: {name: renamed}}"
    - target: {kind: Widget}
      options: {allowKindChange: true}
      patch: "{kind: Gadget, metadata: {name: ignored}}"
a patch finds an object by its earlier name:
  resources: [base]
  patches: [{patch: "{kind: A, metadata: {name: a}, spec: 1}"}]
  files:
    base/kustomization.yaml: {resources: [a.yaml], namePrefix: x-, namespace: other}
    base/a.yaml: {kind: A, metadata: {name: a}}
later steps see what earlier ones renamed and deleted:
  patches:
    - {target: {name: settings}, patch: '[{"op": "replace", "path": "/metadata/name", "value": "config"}]'}
    - {target: {name: config}, patch: '[{"op": "add", "path": "/a", "value": 1}]'}
    - patch: "{apiVersion: v1, kind: ServiceAccount, metadata: {name: runner, namespace: shop}, $patch: delete}"
    - {target: {name: runner}, patch: '[{"op": "add", "path": "/b", "value": 1}]'}
    - {target: {kind: Widget}, patch: '[{"op": "replace", "path": "/metadata/name", "value": "gadget"}]'}
    - {target: {name: gadget}, patch: '[{"op": "add", "path": "/c", "value": 1}]'}
    - {target: {name: settings}, patch: '[{"op": "add", "path": "/d", "value": 1}]'}
  replacements:
    - {sourceValue: viewer, targets: [{select: {kind: ClusterRole, name: reader}}]}
    - {source: {name: viewer}, targets: [{select: {name: gadget}, fieldPaths: [spec.image]}]}
names that only start as plain text:
  patches:
    - {target: {name: we}, patch: '[{"op": "add", "path": "/a", "value": 1}]'}
    - {target: {name: "webs?"}, patch: '[{"op": "add", "path": "/b", "value": 1}]'}
    - {target: {name: "x*web"}, patch: '[{"op": "add", "path": "/c", "value": 1}]'}
    - {target: {name: "rea.er"}, patch: '[{"op": "add", "path": "/d", "value": 1}]'}
    - {target: {name: "runner|shop"}, patch: '[{"op": "add", "path": "/e", "value": 1}]'}
every kind of target:
  patches:
    - {target: {group: apps, version: v1}, patch: '[{"op": "add", "path": "/a", "value": 1}]'}
    - {target: {kind: Service.*, name: r.*|web}, patch: '[{"op": "add", "path": "/b", "value": 1}]'}
    - {target: {namespace: default}, patch: '[{"op": "add", "path": "/c", "value": 1}]'}
    - {target: {labelSelector: "app in (web, x),!tier"}, patch: '[{"op": "add", "path": "/d", "value": 1}]'}
    - {target: {labelSelector: "rank>2, tier != back"}, patch: '[{"op": "add", "path": "/e", "value": 1}]'}
    - {target: {annotationSelector: owner==ops}, patch: '[{"op": "add", "path": "/f", "value": 1}]'}
    - {target: {}, patch: '[{"op": "add", "path": "/metadata/annotations/g", "value": 1}]'}
    - {target: {name: nothing}, patch: '[{"op": "remove", "path": "/h"}]'}
a patch for no object:
  patches: [{patch: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}"}]
  refused: there is apps/v1 Deployment shop/web
a target for several documents:
  {patches: [{path: patches.yaml, target: {kind: Service}}], files: *two, refused: single document}
a list where the object has a map:
  patches: [{target: {kind: Deployment}, patch: "{kind: W, metadata: {name: w}, spec: {template: []}}"}]
  refused: "spec.template: the patch has a list"
an unknown directive:
  patches: [{target: {kind: Widget}, patch: "{kind: W, metadata: {name: w}, spec: {$patch: drop}}"}]
  refused: $patch must be
a bad label selector:
  patches: [{target: {labelSelector: "a in b"}, patch: "{kind: W, metadata: {name: w}}"}]
  refused: labelSelector
a bad pattern:
  {patches: [{target: {name: "("}, patch: "{kind: W, metadata: {name: w}}"}], refused: regular expression}

# JSON patches
every operation:
  patches:
    - target: {kind: Deployment}
      patch: |
        - {op: test, path: /spec/replicas, value: 1}
        - {op: add, path: /spec/template/spec/containers/0/args/-, value: yes}
        - {op: add, path: /spec/template/spec/containers/0/args/0, value: 9007199254740993}
        - {op: replace, path: /spec/template/spec/containers/-1/image, value: 2001-01-01}
        - {op: replace, path: /metadata/labels/a~1b~0, value: new}
        - {op: copy, from: /spec/selector, path: /spec/copy}
        - {op: move, from: /metadata/finalizers/0, path: /metadata/finalizers/1}
        - {op: remove, path: /spec/template/spec/volumes/0}
        - {op: add, path: /metadata/annotations/big, value: 1000000}
patchesJson6902 runs after the prefix:
  namePrefix: x-
  patchesJson6902: [{target: {name: x-settings}, path: ops.json}]
  files: {ops.json: '[{"op": "replace", "path": "/metadata/name", "value": "z"}]'}
a missing parent:
  patches: [{target: {kind: Widget}, patch: "- {op: add, path: /spec/a/b, value: 1}"}]
  refused: there is no map or list at /spec/a
a failed test:
  {patches: [{target: {kind: Widget}, patch: "- {op: test, path: /kind, value: A}"}], refused: another value}
operations without a target: {patches: [{patch: "- {op: remove, path: /a}"}], refused: needs a target}

# Transformers
namespace: {namespace: other}
prefix and suffix with references: {namePrefix: a-, nameSuffix: -z, namespace: "123"}
labels:
  commonLabels: {common: "true"}
  labels:
    - pairs: {plain: a}
    - {pairs: {templates: b}, includeTemplates: true}
    - {pairs: {selectors: c}, includeSelectors: true}
    - {pairs: {own: d}, fields: [{kind: Widget, path: spec/tags, create: true}]}
a later label changes the selector that it was added with:
  labels: [{pairs: {team: a}, includeSelectors: true}, {pairs: {team: b}}]
annotations: {commonAnnotations: {owner: "007", note: "two\nlines"}}
images:
  images:
    - {name: nginx, newName: mirror.example/nginx}
    - {name: "registry.example:5000/tools", newTag: "2"}
    - {name: env.y, newTag: v1, digest: "sha256:def"}
    - {name: mirror.example/nginx, tagSuffix: -slim}
replicas: {replicas: [{name: web, count: 0}]}
replicas of nothing: {replicas: [{name: other, count: 2}], refused: no object with replicas}
a namespace that makes two objects one:
  namespace: shop
  resources: [app.yaml, a.yaml]
  files: {a.yaml: {apiVersion: v1, kind: Service, metadata: {name: web}}}
  refused: is defined twice
configurations add fields:
  namePrefix: a-
  images: [{name: nginx, newTag: "2"}]
  secretGenerator: [{name: token}]
  configurations: [fields.yaml]
  files:
    fields.yaml:
      images: [{kind: Widget, path: spec/image}]
      nameReference: [{kind: Secret, fieldSpecs: [{kind: Widget, path: spec/secret}]}]
built-in transformers:
  transformers:
    - steps.yaml
    - "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, target: {kind: Widget}, path: ops.yaml}"
  files:
    ops.yaml: [{op: add, path: /spec/a, value: 1}]
    steps.yaml: |
      {apiVersion: builtin, kind: LabelTransformer, metadata: {name: a}, labels: {v: 1.5, w: true},
       fieldSpecs: [{path: metadata/labels, create: true}], unknown: ignored}
      ---
      {apiVersion: builtin, kind: AnnotationsTransformer, metadata: {name: a}, annotations: {v: a},
       fieldSpecs: [{path: metadata/annotations}]}
      ---
      {apiVersion: builtin, kind: NamespaceTransformer, metadata: {name: a, namespace: new},
       unsetOnly: true, setRoleBindingSubjects: allServiceAccounts}
      ---
      {apiVersion: builtin, kind: PrefixSuffixTransformer, metadata: {name: a}, prefix: a-, suffix: -z,
       fieldSpecs: [{kind: ConfigMap, path: metadata/name}]}
      ---
      {apiVersion: builtin, kind: ImageTagTransformer, metadata: {name: a}, imageTag: {name: envoy, newTag: v2}}
      ---
      {apiVersion: builtin, kind: ReplicaCountTransformer, metadata: {name: a}, replica: {name: web, count: 2},
       fieldSpecs: [{kind: Widget, path: spec/size, create: true}]}
a plugin:
  transformers: ["{apiVersion: example.com/v1, kind: Plugin, metadata: {name: p}}"]
  refused: plugins are not supported
a Helm chart: {helmCharts: [{name: chart}], refused: helmCharts is not supported}

# Generators
generators with hashes and references:
  generatorOptions: {labels: {made: "yes"}, annotations: {a: shared}}
  configMapGenerator:
    - {name: more, literals: ['a="<1>"', b=], files: [text, key=text], envs: [vars.env], options: {annotations: {a: own}}}
    - {name: empty, options: {immutable: true}}
    - {name: plain, options: {disableNameSuffixHash: true}, files: [bytes]}
  secretGenerator:
    - {name: token, namespace: shop, type: kubernetes.io/tls, files: [text], env: vars.env}
  files:
    text: "A line that is long enough for its base64 to be wrapped.\n\u2028 & \x1b\n"
    vars.env: "\uFEFF# comment\r\n  A=1 \r\n\r\nB\nC=\"x=y\"\n"
    bytes: !!binary /wD+
behaviours across layers:
  resources: [base]
  configMapGenerator:
    - {name: a, behavior: merge, literals: [y=2]}
    - {name: b, behavior: replace, literals: [y=2], options: {disableNameSuffixHash: true}}
  generators: ["{apiVersion: builtin, kind: SecretGenerator, metadata: {name: c}, literals: [k=v]}"]
  files:
    base/kustomization.yaml:
      namePrefix: x-
      configMapGenerator: [{name: a, literals: [x=1], options: {labels: {l: v}}}, {name: b, literals: [x=1]}]
references follow their own prefix:
  resources: [one, two]
  files:
    one/kustomization.yaml: {resources: [../base], namePrefix: one-}
    two/kustomization.yaml: {resources: [../base], namePrefix: two-}
    base/kustomization.yaml: {resources: [pod.yaml], secretGenerator: [{name: s}]}
    base/pod.yaml: {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {imagePullSecrets: [{name: s}]}}
a generated object that exists:
  {configMapGenerator: [{name: settings, namespace: shop}], refused: set behavior to merge or replace}
nothing to merge with: {configMapGenerator: [{name: a, behavior: merge}], refused: no ConfigMap a to merge}
a repeated literal: {secretGenerator: [{name: a, literals: [k=1, k=2]}], refused: '"k" is repeated'}

# Replacements and vars
replacements:
  replacements:
    - source: {kind: ConfigMap, fieldPath: data.port}
      targets:
        - select: {kind: Deployment}
          fieldPaths: [spec.replicas, "spec.template.spec.containers.[name=main].env.0.value"]
        - select: {name: web}
          reject: [{kind: Service}, {labelSelector: tier}]
          fieldPaths: ["metadata.labels.[example.com/port]", "spec.list.[name=new].value", spec.containers.*.port]
          options: {create: true}
    - source: {kind: ConfigMap, fieldPath: data.url, options: {delimiter: /, index: 2}}
      targets:
        - {select: {kind: Widget}, fieldPaths: [spec.image], options: {delimiter: /, index: -1}}
        - {select: {kind: ConfigMap}, fieldPaths: [data.app\.json.db.host]}
    - {sourceValue: given, targets: [{select: {kind: Widget}}]}
    - path: more.yaml
  files:
    more.yaml:
      - source: {kind: Service, fieldPath: spec.ports}
        targets: [{select: {kind: Widget}, fieldPaths: [spec.containers]}]
a replacement of the wrong type:
  replacements: [{source: {kind: Service}, targets: [{select: {kind: Deployment}, fieldPaths: [spec.replicas]}]}]
  refused: "spec.replicas: the value does not fit the type"
a replacement with two sources:
  {replacements: [{source: {name: web}, targets: [{select: {}}]}], refused: both Deployment shop/web and}
a replacement without its field:
  replacements: [{source: {kind: Service}, targets: [{select: {kind: Widget}, fieldPaths: [spec.a]}]}]
  refused: "spec.a: there is no such field"
vars:
  namePrefix: a-
  vars:
    - {name: HOST, objref: {apiVersion: v1, kind: Service, name: web}}
    - {name: PORT, objref: {apiVersion: v1, kind: Service, name: web}, fieldref: {fieldpath: "spec.ports[0].port"}}
a var of nothing: {vars: [{name: A, objref: {kind: Service, name: web}}], refused: matches no object}

# Output
build metadata:
  resources: [app.yaml, base]
  buildMetadata: [originAnnotations, transformerAnnotations, managedByLabel]
  labels: [{pairs: {a: b}}]
  images: [{name: nginx, newTag: "2"}, {name: envoy, newTag: "3"}]
  transformers: ["{apiVersion: builtin, kind: NamespaceTransformer, metadata: {name: n, namespace: n}}"]
  files: {base/kustomization.yaml: {namePrefix: a-, configMapGenerator: [{name: c}]}}
a custom order:
  sortOptions: {order: legacy, legacySortOptions: {orderFirst: [Widget, Service], orderLast: [Namespace]}}
an unknown order: {sortOptions: {order: random}, refused: fifo or legacy}
