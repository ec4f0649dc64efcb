collectionOverrides:
- collection: "*.recaptchaV3Config"
  sensitive: [siteSecret]
