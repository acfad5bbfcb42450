import * as z from "zod";
import type { Report } from "../bot/callers.ts";
import type { Flow } from "../bot/flow.ts";
import { startRequest } from "./runs.ts";
import { LONGEST_WAIT_SECONDS } from "./waiters.ts";

/** What a client must send to fit the schema. What JSON Schema cannot say, such as a refinement, is left open. */
export const jsonSchemaOf = (schema: z.ZodType) =>
  z.toJSONSchema(schema, {
    io: "input",
    unrepresentable: "any",
    override({ jsonSchema }) {
      // Python's `re` cannot compile these, and a client that uses it would refuse the whole schema.
      if (/\\p\{/i.test(jsonSchema.pattern ?? "")) delete jsonSchema.pattern;
    },
  });

const reportSchema: z.ZodType<Report> = z.object({
  id: z.string().describe("The run's id in the audit trail."),
  status: z.string().describe("running, waiting, held, completed, failed or cancelled. Completed does not mean yes."),
  settled: z.boolean().describe("True once there is nothing more to wait for."),
  result: z.unknown().optional().describe("What the flow published or returned. Only this can give consent."),
});

const schemaRef = (name: string) => ({ $ref: `#/components/schemas/${name}` });
const json = (schema: object) => ({ "application/json": { schema } });
const report = (description: string) => ({ description, content: json(schemaRef("Report")) });
const refusal = (description: string) => ({ description, content: json(schemaRef("Error")) });
const inPath = (name: string, description: string) => ({
  name,
  description,
  in: "path",
  required: true,
  schema: { type: "string" },
});

const KEY = inPath("key", "Your name for the run. Use a new one for each request.");
const WAIT = {
  name: "wait",
  in: "query",
  description: "Holds the answer until the run is settled, for up to this many seconds.",
  schema: { type: "number", minimum: 0, maximum: LONGEST_WAIT_SECONDS },
};
const REFUSALS = {
  400: refusal("The request is not valid."),
  401: refusal("The token is missing or wrong."),
  404: refusal("There is no such flow, run or conversation."),
  429: refusal("Over the caller's rate limit. Try again after Retry-After."),
  503: refusal("The bot is busy, or its database is away. Try again after Retry-After."),
};

/** An OpenAPI 3.1 description of the routes of these flows. */
export function describeFlows(flows: Flow[]) {
  const taken = new Set<string>();
  const named = flows.map((flow) => {
    let name = flow.name.replace(/\W/g, "_");
    while (taken.has(name)) name += "_";
    taken.add(name);
    return { flow, name };
  });
  const schemas = [
    ...componentsOf("Report", reportSchema),
    ...componentsOf("Error", z.object({ error: z.string() })),
    ...named.flatMap(({ flow, name }) => componentsOf(`${name}.start`, startRequest.extend({ input: flow.schema }))),
  ];
  return {
    openapi: "3.1.0",
    info: { title: "Flows", version: "1", description: "Start a flow in Teams, and learn what people decided." },
    servers: [{ url: "/" }],
    security: [{ token: [] }],
    paths: Object.fromEntries(named.flatMap(({ flow, name }) => pathsOf(flow, name))),
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      schemas: Object.fromEntries(schemas),
    },
  };
}

/** A schema and its `$defs` as components, since a reference in OpenAPI starts from the whole document. */
function componentsOf(name: string, schema: z.ZodType): [string, unknown][] {
  const { $schema: _, $defs = {}, ...root } = jsonSchemaOf(schema);
  const parts = Object.entries($defs).map(([id, part], index) => ({ id, part, name: `${name}.${index + 1}` }));
  const relink = (key: string, value: unknown) => {
    if (key !== "$ref" || typeof value !== "string") return value;
    const id = value.slice("#/$defs/".length).replaceAll("~1", "/").replaceAll("~0", "~");
    return schemaRef(parts.find((part) => part.id === id)?.name ?? name).$ref;
  };
  return [{ name, part: root }, ...parts].map(({ name, part }) => [name, JSON.parse(JSON.stringify(part), relink)]);
}

function pathsOf(flow: Flow, name: string): [string, object][] {
  const path = `/api/flows/${encodeURIComponent(flow.name)}/runs/{key}`;
  const callback = {
    post: {
      description: "Signed as Standard Webhooks describes, and retried until it is answered with 2xx.",
      security: [],
      requestBody: {
        content: json({
          allOf: [schemaRef("Report")],
          properties: { flow: { type: "string" }, key: { type: "string" } },
        }),
      },
      responses: { "2XX": { description: "Received." } },
    },
  };
  const run = {
    parameters: [KEY],
    put: {
      operationId: `start_${name}`,
      summary: `Start "${flow.name}". Safe to repeat.`,
      description: flow.schema.description,
      parameters: [WAIT],
      requestBody: { required: true, content: json(schemaRef(`${name}.start`)) },
      callbacks: { settled: { "{$request.body#/callback}": callback } },
      responses: {
        200: report("The same request started this run earlier."),
        201: report("The run has started."),
        403: refusal("The caller may not use that conversation or callback."),
        409: refusal("The key has started a run with another request."),
        ...REFUSALS,
      },
    },
    get: {
      operationId: `get_${name}`,
      summary: "Read a run, or wait for it.",
      parameters: [WAIT],
      responses: { 200: report("The run as it stands."), ...REFUSALS },
    },
    delete: {
      operationId: `cancel_${name}`,
      summary: "Withdraw a run. One that has ended stays as it is.",
      responses: { 200: report("The run as it now stands."), ...REFUSALS },
    },
  };
  const event = {
    parameters: [KEY, inPath("name", "The name that the flow gives `waitFor`.")],
    post: {
      operationId: `signal_${name}`,
      summary: "Send the run an event. It is kept until the flow waits for it.",
      requestBody: { content: json({}) },
      responses: { 202: report("The event is stored."), 409: refusal("The run has ended."), ...REFUSALS },
    },
  };
  return [
    [path, run],
    [`${path}/events/{name}`, event],
  ];
}
