/** Whether a connection to this host never leaves the machine. An IPv6 address may be in brackets. */
export function isLoopback(host: string): boolean {
  return /^(?:localhost\.?|127(?:\.\d{1,3}){3}|\[?::1\]?)$/i.test(host);
}

/** Whether what is sent to this address crosses a network unencrypted. */
export function isInTheClear({ protocol, hostname }: URL): boolean {
  return protocol === 'http:' && !isLoopback(hostname);
}
