imports:
- path: service.py

resources:
- name: hello
  type: service.py
  properties:
    image: us-docker.pkg.dev/cloudrun/container/hello
    invokers:
    - allUsers
    variables:
      GREETING: Hello

outputs:
- name: url
  value: $(ref.hello.url)
