// The service's messages are in English. A reader of Chinese is first told the cause, if it is a common one.

import { spoken, t } from "../words.js";

const CAUSES = [
  [/guard's rule '(?<rule>[\w-]+)'/, (found) => t("The guard's rule {rule} forbids it.", found)],
  [/greater than or equal to (?<least>-?\d+(\.\d+)?)/, (found) => t("It must be at least {least}.", found)],
  [/greater than (?<least>-?\d+(\.\d+)?)/, (found) => t("It must be more than {least}.", found)],
  [/less than or equal to (?<most>-?\d+(\.\d+)?)/, (found) => t("It must be at most {most}.", found)],
  [/a valid integer/, () => t("It must be a whole number.")],
  [/a (valid|finite) number/, () => t("It must be a number.")],
  [/must not be empty|holds nothing but private spans/, () => t("It must not be empty.")],
  [/should have at most|The limit is|the body is larger/, () => t("It is too long.")],
  [/is not a date|must lie between the years/, () => t("Write the date as 2026-03-31.")],
  [/has been changed since/, () => t("It has been changed since. Undo the later change first.")],
  [
    /, not pending|so it cannot be corrected|Only an active|is in no conflict|no longer applies|was replaced by/,
    () => t("The record is not in a state that allows this. It may have changed meanwhile."),
  ],
  [/memory is switched off/, () => t("Memory is switched off: nothing is injected, captured or learned.")],
  [/^The disk that holds .* is full/, () => t("The disk is full. Nothing that was saved is lost.")],
  [/^Another process has kept/, () => t("Another process holds the store. Try again later.")],
  [/^The database in .* is damaged/, () => t("The database is damaged. harkback restore brings back a backup.")],
];

/** The cause of what the service says, in the reader's language. Nothing if the message itself is, or is rare. */
export function cause(message) {
  if (spoken() === "en") return undefined;
  const [pattern, words] = CAUSES.find(([pattern]) => pattern.test(message)) ?? [];
  return words?.(message.match(pattern).groups);
}
