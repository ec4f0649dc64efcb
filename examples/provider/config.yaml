imports:
- path: service.jinja

resources:
- name: hello
  type: service.jinja
  properties:
    region: us-central1
    image: us-docker.pkg.dev/cloudrun/container/hello

outputs:
- name: url
  value: $(ref.hello.url)
