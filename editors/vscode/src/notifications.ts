/**
 * A notification makes a link of `[label](command:...)`, and a click on it runs that command.
 * Messages quote file names, keys and settings, which must stay text.
 */
export function inert(message: string): string {
  return message.replaceAll("](", "]\u200b(");
}
