openapi: 3.0.3
info: {title: Feature flags, version: "1"}
paths:
  /flags/{name}:
    parameters:
    - {name: name, in: path, required: true, schema: {type: string}}
    get:
      responses:
        "200": {$ref: "#/components/responses/Flag"}
    put:
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Flag"}
      responses:
        "200": {$ref: "#/components/responses/Flag"}
    delete:
      responses:
        "200": {$ref: "#/components/responses/Flag"}
components:
  responses:
    Flag:
      description: The flag.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Flag"}
  schemas:
    Flag:
      type: object
      properties:
        description: {type: string}
        percent: {type: integer}
