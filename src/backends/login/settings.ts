// The parts of a login that Kafka and HTTP servers share: TLS, certificates and OAuth tokens.

/** A value that came from `${env:…}` or `${file:…}`. Messages name the reference instead. */
export interface Referenced {
  readonly setting: string;
  readonly value: string;
  readonly reference: string;
}

export interface TlsSettings {
  /** Inline PEM, or the path of a PEM, PKCS12 or JKS file. */
  readonly ca?: string;
  readonly caPassphrase?: string;
  /** Inline PEM, or the path of a PEM, PKCS12 or JKS file. It may hold the key too. */
  readonly cert?: string;
  readonly key?: string;
  readonly passphrase?: string;
  readonly serverName?: string;
  readonly verifyHostname?: boolean;
}

/** Beside the file format's settings, those that only a properties file can give. */
export interface TlsLogin extends TlsSettings {
  /** Of the store, where the key inside has another. */
  readonly storePassphrase?: string;
  readonly protocols?: readonly string[];
  readonly ciphers?: string;
  readonly crl?: string;
}

export interface OAuthSettings {
  readonly token?: string;
  /** A program and its arguments, run without a shell, that prints a token. */
  readonly tokenCommand?: readonly string[];
  readonly tokenUrl?: string;
  readonly clientId?: string;
  readonly clientSecret?: string;
  readonly scope?: string;
  /** Lets a password, a token or a client secret go to another machine without TLS. */
  readonly allowCleartext?: boolean;
}

export interface OAuthLogin extends OAuthSettings {
  /** Whether the client id and secret are form-encoded for the token endpoint. */
  readonly encodeClient?: boolean;
}
