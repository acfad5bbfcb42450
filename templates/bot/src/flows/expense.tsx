import * as z from "zod";
import { Button, defineFlow, Field, Fields, Header, Input, Message, person, Select } from "#kit";

const claimSchema = z.object({ amount: z.number(), date: z.string(), category: z.string() });
type Claim = z.infer<typeof claimSchema>;

const ClaimForm = ({ currency, today }: { currency?: string; today?: string }) => (
  <Message>
    <Header>Expense claim</Header>
    <Input
      name="amount"
      label={currency ? `Amount in ${currency}` : "Amount"}
      type="number"
      min={0.01}
      decimals={currency ? 2 : undefined}
      required
    />
    <Input name="date" label="Date" type="date" max={today} required />
    <Select name="category" label="Category" options={["Travel", "Food, drink", "Equipment"]} required />
    <Button value="submit" style="primary">
      Submit
    </Button>
    <Button value="discard" rejects>
      Discard
    </Button>
  </Message>
);

const SignOff = ({ claim, money }: { claim: Claim; money: string }) => (
  <Message>
    <Header>{`Expense claim for ${money}`}</Header>
    <Fields>
      <Field label="Date">{claim.date}</Field>
      <Field label="Category">{claim.category}</Field>
    </Fields>
    <Input name="reason" label="Reason, if you reject it" multiline />
    <Button value="approve" style="primary">
      Approve
    </Button>
    <Button value="reject" style="danger" rejects requires={["reason"]}>
      Reject
    </Button>
  </Message>
);

/** Two stages and a step: the claimant fills in a form, a manager signs it off, and then it is booked. */
export const expense = defineFlow(
  "expense",
  z.object({
    /** Who signs it off. Without one the claimant does, which suits a trial and nothing else. */
    manager: z.union([person, z.object({ managerOf: person })]).optional(),
    currency: z.string().optional(),
    /** The last date that can be claimed for. It is an input, because a flow must not read the clock. */
    today: z.iso.date().optional(),
  }),
  async ({ input: { manager, currency, today }, thread, step }) => {
    const form = await thread.awaitChoice(<ClaimForm currency={currency} today={today} />, {
      name: "claim",
      about: { currency },
      oneOf: ["submit", "discard"],
    });
    if (form.status !== "answered" || form.value !== "submit") return;
    const claim = claimSchema.parse(form.fields);
    const money = `${claim.amount.toFixed(2)} ${currency ?? ""}`.trim();

    // The card goes to the manager's own chat, and the claimant is told who has it and until when.
    const signOff = await thread.awaitChoice(<SignOff claim={claim} money={money} />, {
      name: "sign-off",
      about: { ...claim, currency },
      oneOf: ["approve", "reject"],
      ...(manager && { approvers: [manager], askIn: "each", excludeRequester: true }),
      expiresIn: "5d",
      remindEvery: "2d",
    });
    if (signOff.status !== "answered") {
      await thread.post(`Your claim for ${money} was not approved (${signOff.status}).`);
      return;
    }
    if (signOff.value !== "approve") {
      await thread.post(`${signOff.by.name} rejected your claim for ${money}: ${signOff.fields.reason}`);
      return;
    }

    // Call your finance system here. Whatever is in a step happens at most once.
    const reference = await step("book", () => crypto.randomUUID().slice(0, 8));
    await thread.post(`${signOff.by.name} approved your claim for ${money}. Reference: ${reference}`);
  },
);
