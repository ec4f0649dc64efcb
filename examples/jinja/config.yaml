imports:
- path: service.jinja

resources:
- name: hello
  type: service.jinja
  properties:
    image: us-docker.pkg.dev/cloudrun/container/hello
    invokers:
    - allUsers
    variables:
      GREETING: Hello

outputs:
- name: url
  value: $(ref.hello.url)
