import type { FieldValue } from "../cards/fields.ts";
import { buttonsOf, submissionOf, textIn } from "./cards.ts";
import type { Wire } from "./connector.ts";

/**
 * A dialog, as the person who opened it sees it now.
 *
 * @example
 * const dialog: TestDialog = await chat.lastCard.openDialog("Estimate");
 * await dialog.submit("Save", { days: 3 });
 */
export class TestDialog {
  constructor(
    private answer: Wire | undefined,
    private readonly send: (data: Wire) => Promise<Wire | undefined>,
  ) {}

  get isOpen(): boolean {
    return this.card !== undefined;
  }

  get card(): Wire | undefined {
    return this.answer?.task?.value?.card?.content;
  }

  /** The text on its card, or its closing message. */
  get text(): string {
    return this.card ? textIn(this.card.body) : (this.answer?.task?.value ?? "");
  }

  get buttons(): string[] {
    return buttonsOf(this.card);
  }

  async submit(title: string, fields?: Record<string, FieldValue>): Promise<void> {
    this.answer = await this.send(submissionOf(this.card, title, fields));
  }
}
