# What every config has. The types' and templates' properties are added to it.
$schema: http://json-schema.org/draft-07/schema#
type: [object]
properties:
  name: {type: [string], description: "The deployment's name, for the command line."}
  project: {type: [string, integer], description: "The deployment's project, for the command line."}
  description: {type: [string], description: What the deployment is for.}
  imports:
    description: The templates and other files that the config uses.
    type: [array, "null"]
    items:
      type: [object]
      required: [path]
      properties:
        path: {type: [string], description: "Where the file is, from this file's folder."}
        name: {type: [string], description: What the config calls it. The default is its path.}
  resources:
    type: [array, "null"]
    items: {$ref: "#/definitions/resource"}
  outputs:
    description: "Values to show, and for other deployments to use as $(out.DEPLOYMENT.OUTPUT)."
    type: [array, "null"]
    items:
      type: [object]
      required: [name]
      properties:
        name: {type: [string]}
        value: {}
definitions:
  resource:
    type: [object]
    required: [name]
    additionalProperties: false
    properties:
      name: {type: [string, number], description: "What $(ref.NAME.field) calls the resource, and its id unless the properties give one."}
      type: {description: 'A type or an imported template. "gateway types WORDS" finds types.'}
      action: {type: [string], description: "A method to call once, such as gcp-types/compute-v1:compute.networks.addPeering."}
      properties: {description: "The API's own body, or the template's properties."}
      metadata: {$ref: "#/definitions/metadata", description: How the gateway treats the resource.}
      accessControl: {$ref: "#/definitions/accessControl", description: "Grants on the resource. Others' grants stay."}
  metadata:
    type: [object, "null"]
    properties:
      dependsOn: {type: [array, string, "null"], description: The resources that come first. A reference implies this.}
      deletePolicy:
        enum: [PREVENT, ABANDON, DELETE]
        description: PREVENT refuses whatever would delete the resource. ABANDON leaves it in place. DELETE lets its data go with no preview.
      draw: {type: [string, number], description: "On a template instance. Each new value makes it draw its random values anew."}
      allowReplace: {type: [boolean], description: Lets a change that cannot be made in place delete the resource and make another.}
      ignoreChanges: {type: [array, string], description: Paths whose live values stay as they are.}
      exact: {type: [array, string], description: Paths on which each apply undoes outside changes and additions.}
      waitUntil: {type: [string], description: "A jq expression over .resource.self. Dependants start once it is true."}
      timeoutSeconds: {type: [integer], description: How long waitUntil may take. The default is 600.}
      runtimePolicy:
        description: When an action runs.
        type: [array, string]
        items: {enum: [CREATE, UPDATE_ON_CHANGE, UPDATE_ALWAYS, DELETE]}
  accessControl:
    type: [object, "null"]
    additionalProperties: false
    properties:
      gcpIamPolicy:
        type: [object, string]
        properties:
          bindings:
            type: [array, string]
            items:
              type: [object, string]
              required: [role, members]
              properties:
                role: {type: [string], description: Such as roles/run.invoker.}
                members: {type: [array, string], items: {type: [string]}, description: "Such as serviceAccount:EMAIL."}
                condition:
                  type: [object, string]
                  properties: {title: {}, description: {}, expression: {}}
