collectionOverrides:
- collection: "*.deployments"
  sensitive: [instagramCredentials.authCode, whatsappCredentials.authCode, whatsappCredentials.pin]
