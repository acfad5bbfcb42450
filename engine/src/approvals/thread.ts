import { type Content, toTree } from "../cards/tree.ts";
import type { FlowScope } from "../flows/replay.ts";
import { Thread } from "../messaging/thread.ts";
import type { Conversation } from "../people/person.ts";
import type { Answer } from "../store/documents.ts";
import type { Json } from "../support/json.ts";
import type { ChoiceOptions } from "./question.ts";

/** A flow's view of a conversation. Each call takes effect once, however often the flow is replayed. */
export class FlowThread extends Thread {
  constructor(
    /** @internal */
    override readonly scope: FlowScope,
    conversation: Conversation,
  ) {
    super(scope, conversation);
  }

  /**
   * Posts a card and waits, for days and across restarts, until someone entitled clicks one of its buttons or the
   * request ends another way. The card then shows the outcome. The buttons need no `onClick`.
   */
  async awaitChoice<const Value extends Json | undefined = Json | undefined>(
    card: Content,
    options: ChoiceOptions<Value>,
  ): Promise<Answer<Value>> {
    return (await this.scope.awaitChoice(this.conversation, toTree(card), options)) as Answer<Value>;
  }

  protected override in(conversation: Conversation): this {
    return new FlowThread(this.scope, conversation) as this;
  }
}
