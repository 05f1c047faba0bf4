/** From here on an answer counts as a failure, of a check or of a call. */
export const FIRST_BAD_STATUS = 400;
