import { Ajv } from "ajv";
import type { Json } from "copilotkit-teams-engine/platform";
import { describe, expect, test } from "vitest";
import { Button, conversationKeyOf, parseCardAction, renderAdaptiveCard } from "#kit";
import cases from "./cases.json" with { type: "json" };
import schema from "./envelope.schema.json" with { type: "json" };

const ajv = new Ajv({ schemas: [schema] });
const isAction = (json: unknown) => ajv.validate("envelope.schema.json#/definitions/action", json);
const isClick = (json: unknown) => ajv.validate("envelope.schema.json#/definitions/click", json);

function sentCard({ title, id, ...props }: { title: string; id?: string; value?: Json }) {
  const button = (
    <Button {...props} onClick={id ? { id } : undefined}>
      {title}
    </Button>
  );
  return JSON.parse(JSON.stringify(renderAdaptiveCard(button)));
}

describe("outbound", () => {
  test.each(cases.outbound)("$name", ({ button, action }) => {
    const card = sentCard(button);
    expect(card.actions).toStrictEqual([action]);
    expect(card.body).toEqual([]);
    expect(isAction(action)).toBe(true);
  });

  test.each([
    { type: "Action.Execute", title: "Go", verb: "go" },
    { type: "Action.Submit", title: "Go", verb: "go" },
    { type: "Action.Submit", title: "Go", data: {} },
    { type: "Action.Submit", title: "Go", data: { ckActionId: "ck:go", state: "smuggled" } },
    { type: "Action.OpenUrl", title: "Go", url: "https://example.com", data: { ckActionId: "ck:go" } },
  ])("the schema refuses %j", (action) => {
    expect(isAction(action)).toBe(false);
  });
});

describe("inbound", () => {
  test.each(cases.inbound)("$name", ({ activity, click, conversationKey }) => {
    expect(parseCardAction(activity) ?? null).toEqual(click);
    expect(conversationKeyOf(activity)).toBe(conversationKey);
    expect(isClick(activity)).toBe(click !== null);
  });
});

describe("round trip", () => {
  test.each(cases.outbound.filter(({ button }) => button.id && !button.url))("$name", ({ button }) => {
    const activity = { type: "message", value: sentCard(button).actions[0].data };
    expect(parseCardAction(activity)).toStrictEqual({ id: button.id, value: button.value });
  });
});
