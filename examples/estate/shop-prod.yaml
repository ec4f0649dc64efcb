name: shop-prod

imports:
- path: shop.jinja

resources:
- name: shop
  type: shop.jinja
  properties:
    domain: shop.example.com
    network: $(out.network.network)
    networkName: $(out.network.networkName)
    subnet: $(out.network.subnet)
    databaseTier: db-custom-2-7680
    highlyAvailable: true
    minInstances: 1

outputs:
- name: address
  value: $(ref.shop.address)
