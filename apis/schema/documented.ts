/** What a reference page says besides the fields. Text may mark `code`, and nothing else. */
export interface Documented {
  /** One sentence, for an index. */
  summary: string;
  /** YAML that passes `tend check`. The indentation that all its lines share is dropped. */
  example: string;
  /** Paragraphs. */
  notes?: string[];
}
