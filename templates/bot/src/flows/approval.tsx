import * as z from "zod";
import { Actions, Button, defineFlow, Header, Input, Message, person, Text } from "#kit";

const Request = ({ what }: { what: string }) => (
  <Message>
    <Header>Approval request</Header>
    <Text>{what}</Text>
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

export const approval = defineFlow(
  "approval",
  z.object({ what: z.string(), approvers: z.array(person).readonly() }),
  async ({ input: { what, approvers }, thread }) => {
    const answer = await thread.awaitChoice(<Request what={what} />, {
      name: "decision",
      about: { what },
      oneOf: ["approve", "reject"],
      approvers: approvers.length > 0 ? approvers : "requester",
      // The tab can answer several of these at once, having listed the first 200 characters of each.
      batch: what.length <= 200 && !what.includes("\n"),
    });
    // It expired, was cancelled or never arrived. The card, or a notice, says which.
    if (answer.status !== "answered") return;

    await thread.post(`${answer.value === "approve" ? "Approved" : "Rejected"}: ${what}`);
  },
);
