function ed25519(filler: number) {
  const key = Buffer.concat([Buffer.from("\0\0\0\vssh-ed25519\0\0\0 "), Buffer.alloc(32, filler)]);
  return `ssh-ed25519 ${key.toString("base64")}`;
}

export const ED25519 = ed25519(1);
export const OTHER_ED25519 = ed25519(2);
