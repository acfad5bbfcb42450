import * as z from "zod";
import { Button, defineFlow, Field, Fields, Header, Input, Message, person, Select } from "#kit";

const claimSchema = z.object({ amount: z.number(), date: z.string(), category: z.string() });
type Claim = z.infer<typeof claimSchema>;

const ClaimForm = () => (
  <Message>
    <Header>Expense claim</Header>
    <Input name="amount" label="Amount" type="number" min={0.01} required />
    <Input name="date" label="Date" type="date" required />
    <Select name="category" label="Category" options={["Travel", "Food, drink", "Equipment"]} required />
    <Button value="submit" style="primary">
      Submit
    </Button>
    <Button value="discard" rejects>
      Discard
    </Button>
  </Message>
);

const SignOff = ({ claim, claimant }: { claim: Claim; claimant?: string }) => (
  <Message>
    <Header>Expense sign-off</Header>
    <Fields>
      <Field label="From">{claimant}</Field>
      <Field label="Amount">{claim.amount}</Field>
      <Field label="Date">{claim.date}</Field>
      <Field label="Category">{claim.category}</Field>
    </Fields>
    <Button value="approve" style="primary">
      Approve
    </Button>
    <Button value="reject" style="danger" rejects>
      Reject
    </Button>
  </Message>
);

/** Two stages and a step: the requester fills in a form, a manager signs it off, and then it is booked. */
export const expense = defineFlow(
  "expense",
  z.object({ manager: person.optional() }),
  async ({ input: { manager }, requester, thread, step }) => {
    const form = await thread.awaitChoice(<ClaimForm />, { name: "claim", about: "a new claim", oneOf: ["submit", "discard"] });
    if (form.status !== "answered" || form.value !== "submit") return;
    const claim = claimSchema.parse(form.fields);

    // With nobody mentioned the requester signs, so that one person can try this. Look up the real manager here.
    const managerChat = manager ? thread.to(manager) : thread;
    const signOff = await managerChat.awaitChoice(<SignOff claim={claim} claimant={requester?.name} />, {
      name: "sign-off",
      about: claim,
      oneOf: ["approve", "reject"],
      approvers: manager ? [manager] : "requester",
      expiresIn: "5d",
      remindEvery: "2d",
    });
    if (signOff.status !== "answered" || signOff.value !== "approve") {
      await thread.post(`Your claim for ${claim.amount} was not approved.`);
      return;
    }

    // Call your finance system here. Whatever is in a step happens at most once.
    const reference = await step("book", () => crypto.randomUUID().slice(0, 8));
    await thread.post(`${signOff.by.name} approved your claim for ${claim.amount}. Reference: ${reference}`);
  },
);
