import { remembering } from '../core/remember.ts';

const SECRET_WORDS = [
  'pa?s+wo?r?d|pwd|passphrase|secret|licen[sc]e|token|(?<!(?:use|default)[._])credentials?',
  '(?:secret|access|api|private|account|master|keystore|encryption|signing|shared|sas|licen[sc]e)[._-]?key',
  'jaas[._]config|user[._]info|connection[._]string|credentials?[._]json|key[._]pem',
  'keystore[._]certificate[._]chain|truststore[._]certificates',
].join('|');

/** Words that name a secret's content, its encoding or one of its versions, as in `….secret.value`. */
const CONTENT_WORDS =
  'value|text|string|data|content|bytes|raw|plain(?:text)?|base64|b64|hex|hash|json|pem|old|new|current|previous|primary|secondary|v?\\d{1,3}';

/** How the name of a secret ends. What only describes one, such as `….password.file` or `….key.id`, ends otherwise. */
export const SECRET_ENDINGS = `(?:${SECRET_WORDS})(?:[._-]?(?:${CONTENT_WORDS})){0,2}`;

const SECRET_KEY = new RegExp(`(?:${SECRET_ENDINGS})$`, 'i');

/** Kafka's keys of type PASSWORD, and those of plug-ins and vendors that are named like one. */
export const isSecretConfig: (key: string) => boolean = remembering((key) => SECRET_KEY.test(key));
