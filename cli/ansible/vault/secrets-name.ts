/** What tend's `secrets` is called in a template that has yet to be translated. */
export const SECRETS = "tend_secrets";
