// Usage: client.mjs NEGOTIATION REVISION COMMAND...
// Uses all of the doctor through the official client, and asserts that the two agree on REVISION. NEGOTIATION is
// "auto", "pin" or "handshake". The sandbox has to expect program:sh, to set TOKEN, and to have no network.
import assert from 'node:assert/strict';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

const [negotiation, revision, command, ...args] = process.argv.slice(2);
const options = {
  auto: { versionNegotiation: { mode: 'auto' } },
  pin: { versionNegotiation: { mode: { pin: revision } } },
  handshake: { supportedProtocolVersions: [revision] },
};
const client = new Client({ name: 'test', version: '1' }, options[negotiation]);
client.onerror = (error) => assert.fail(error);
await client.connect(new StdioClientTransport({ command, args }));
assert.equal(client.getNegotiatedProtocolVersion(), revision);
assert.equal(client.getServerVersion().name, 'cleat-doctor');
assert.match(client.getInstructions(), /env_doctor/);
if (negotiation === 'handshake') await client.ping();

const { tools } = await client.listTools();
assert.deepEqual(
  tools.map((tool) => [tool.name, tool.annotations.readOnlyHint]),
  [['env_doctor', true], ['env_request', false]],
);

const checks = { hosts: ['a.test'], paths: ['/tmp'], programs: ['absent'], env: ['TOKEN'], ports: [81] };
const answer = await client.callTool({ name: 'env_doctor', arguments: checks });
const report = JSON.parse(answer.content[0].text);
assert.equal(answer.isError, false);
assert.deepEqual(answer.structuredContent, report);
assert.deepEqual(
  Object.keys(checks).map((kind) => report[kind].map((check) => check.status).join()),
  ['blocked', 'ok', 'missing,ok', 'ok', 'closed'],
);
assert.equal(report.ok, false);
assert.doesNotMatch(answer.content[0].text, /hunter2/);
assert.equal((await client.callTool({ name: 'env_doctor', arguments: { hosts: ['http://a'] } })).isError, true);
await assert.rejects(client.callTool({ name: 'absent' }), { code: -32602 });

const request = { kind: 'host', target: `${negotiation}.${revision}.test`, reason: 'to fetch "it"' };
assert.equal((await client.callTool({ name: 'env_request', arguments: request })).isError, false);

const read = async (uri) => JSON.parse((await client.readResource({ uri })).contents[0].text);
const { resources } = await client.listResources();
assert.deepEqual(resources.map((resource) => resource.uri), ['cleat://doctor', 'cleat://status', 'cleat://requests']);
assert.equal((await read('cleat://doctor')).programs[0].expected, true);
assert.equal((await read('cleat://status')).network.mode, 'none');
assert.deepEqual((await read('cleat://requests')).requests.at(-1), { ...request, count: 1 });

const { resourceTemplates } = await client.listResourceTemplates();
const host = await read(resourceTemplates[0].uriTemplate.replace('{host}', encodeURIComponent(`${request.target}:22`)));
assert.deepEqual([host.status, host.remedy], ['blocked', `add --allow ${request.target}:22`]);
await assert.rejects(read('cleat://absent'), /no such resource/);

await client.close();
console.log('passed');
