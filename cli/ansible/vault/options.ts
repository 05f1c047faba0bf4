/** The flags of `tend import ansible` that are about secrets. */
export interface VaultOptions {
  vaultPasswordFile?: string[];
  /** Each is `LABEL@FILE`, `LABEL@prompt` or a file. */
  vaultId?: string[];
  askVaultPass?: boolean;
  recipient?: string[];
  namespace?: string;
}
