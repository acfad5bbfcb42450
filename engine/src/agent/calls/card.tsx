import { Button, Context, Field, Fields, Header, Input, Text } from "../../cards/components.ts";
import type { Content } from "../../cards/tree.ts";
import type { PersonRef } from "../../people/person.ts";
import { RULE_CHANGED } from "../question.ts";

/** Characters that show as nothing, or that reorder the text around them. */
const HIDDEN = /[\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u007f-\u009f]/gu;

const escaped = (text: string) =>
  text.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** JSON, so that no value can pass for another value or another field, with nothing in it hidden. */
const exactly = (value: unknown) => JSON.stringify(value, null, 2).replace(HIDDEN, escaped);

export function Details({ of }: { of: unknown }): Content {
  const entries = typeof of === "object" && of !== null && !Array.isArray(of) ? Object.entries(of) : undefined;
  if (!entries?.every(([name]) => /^[\w-]{1,64}$/.test(name))) return <Text monospace>{exactly(of)}</Text>;
  return (
    <Fields>
      {entries.map(([name, value]) => (
        <Field label={name}>
          <Text monospace>{exactly(value)}</Text>
        </Field>
      ))}
    </Fields>
  );
}

export const OnBehalfOf = ({ requester }: { requester: PersonRef }): Content => (
  <Context>{`The agent asks this on behalf of ${requester.name || "the requester"}.`}</Context>
);

export const Decision = ({ yes = "Approve", no = "Reject" }): Content => [
  <Button value="yes" style="primary">
    {yes}
  </Button>,
  <Button value="no" style="danger" rejects>
    {no}
  </Button>,
];

type Shown = { tool: string; description?: string; args: unknown; again?: unknown };

export const approvalCard = (call: Shown, requester: PersonRef) => [
  <Header>{`Allow ${call.tool}?`}</Header>,
  Boolean(call.again) && <Text color="attention">{RULE_CHANGED}</Text>,
  <Text>{call.description}</Text>,
  <Details of={call.args} />,
  <OnBehalfOf requester={requester} />,
  <Input name="comment" label="Comment" placeholder="Optional" multiline />,
  <Decision />,
];
