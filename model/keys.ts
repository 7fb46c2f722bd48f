/** The paths of a certificate and its private key inside a member's container. */
export interface KeyFiles {
  readonly cert: string;
  readonly key: string;
}

/** Their content, as PEM. It goes to the agent's memory and nowhere else. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}
