import * as z from "zod";
import { Actions, Button, defineFlow, Header, Input, Message, Text, who } from "#kit";

const request = z
  .strictObject({
    title: z.string().trim().min(1).max(200).describe("What is to be approved."),
    details: z.string().max(20_000).optional().describe("All that they need to decide, as plain text."),
    approvers: z.array(who).min(1).max(50).describe("E-mail addresses. The first to answer decides."),
  })
  .describe("Asks people in Microsoft Teams to approve something. Only `approved: true` in the result is consent.");

const Request = ({ title, details }: z.output<typeof request>) => (
  <Message>
    <Header>{title}</Header>
    {details && <Text>{details}</Text>}
    <Input name="comment" label="Comment" placeholder="Optional" multiline />
    <Actions>
      <Button value="approve" style="primary">
        Approve
      </Button>
      <Button value="reject" style="danger" rejects>
        Reject
      </Button>
    </Actions>
  </Message>
);

// For pipelines and MCP clients. Nothing can start it until the settings name a caller.
export const ask = defineFlow(
  "ask",
  request,
  async ({ input, thread }) => {
    const answer = await thread.awaitChoice(<Request {...input} />, {
      name: "decision",
      about: input,
      oneOf: ["approve", "reject"],
      approvers: input.approvers,
      askIn: thread.conversation.isNowhere ? "each" : undefined,
    });
    if (answer.status !== "answered") {
      return { approved: false, outcome: answer.status, reason: "reason" in answer ? answer.reason : undefined };
    }
    const { value, by, at, fields } = answer;
    const approved = value === "approve";
    return { approved, outcome: approved ? "approved" : "rejected", by, at, comment: fields.comment };
  },
  { pipeline: true },
);
