/** The name of the process. The single executable takes no script, and knows by this name what to run. */
export const HELPER_NAME = 'kplan-kerberos';

/** The script of the process in which the `kerberos` addon runs. Its argument is the addon's path. */
export const HELPER = `
const clients = new Map();
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
// Ctrl-C reaches this process too, and kplan may still have to log in to stop cleanly.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
async function answer({ id, call, token, service, principal }) {
  if (call === 'end') return void clients.delete(id);
  if (!clients.has(id)) {
    const { initializeClient, GSS_MECH_OID_KRB5: mechOID } = require(process.argv[1]);
    clients.set(id, await initializeClient(service, { principal, mechOID }));
  }
  const client = clients.get(id);
  const reply = await (call === 'wrap' ? client.wrap(token, {}) : client[call](token));
  return { token: reply ?? '', principal: client.contextComplete ? client.username : undefined };
}
// One at a time, so that only the first of many logins asks for a ticket.
let turn = Promise.resolve();
process.on('message', (request) => {
  turn = turn
    .then(() => answer(request))
    .catch(({ message }) => ({ error: message }))
    .then((reply) => reply && process.send({ id: request.id, ...reply }));
});`;
