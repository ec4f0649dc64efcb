name: shop-dev

imports:
- path: shop.jinja

resources:
- name: shop
  type: shop.jinja
  properties:
    domain: dev.shop.example.com
    network: $(out.network.network)
    networkName: $(out.network.networkName)
    subnet: $(out.network.subnet)

outputs:
- name: address
  value: $(ref.shop.address)
