import { ADDRESS_FILTERS } from "./addresses.ts";
import { CERTIFICATE_FILTERS } from "./certificates.ts";
import { COMMENT_FILTERS } from "./comment.ts";
import { ENCODING_FILTERS } from "./encoding.ts";
import { FORMAT_FILTERS } from "./formats.ts";
import { HARDWARE_FILTERS } from "./hardware.ts";
import { HTML_FILTERS } from "./html.ts";
import { LIST_FILTERS } from "./lists.ts";
import { LOGIC_FILTERS } from "./logic.ts";
import { MAP_FILTERS } from "./maps.ts";
import { MATH_FILTERS } from "./math.ts";
import { NETWORK_FILTERS } from "./networks.ts";
import { NUMBER_FILTERS } from "./numbers.ts";
import { ORDERING_FILTERS } from "./ordering.ts";
import { PASSWORD_FILTERS } from "./passwords.ts";
import { PATH_FILTERS } from "./paths.ts";
import { PATTERN_FILTERS } from "./patterns.ts";
import { RANDOM_FILTERS } from "./random.ts";
import { SIZE_FILTERS } from "./sizes.ts";
import { TEXT_FILTERS } from "./text.ts";
import { TIME_FILTERS } from "./times.ts";
import { URL_FILTERS } from "./urls.ts";

export const FILTER_TABLES = [
  ADDRESS_FILTERS,
  CERTIFICATE_FILTERS,
  COMMENT_FILTERS,
  ENCODING_FILTERS,
  FORMAT_FILTERS,
  HARDWARE_FILTERS,
  HTML_FILTERS,
  LIST_FILTERS,
  LOGIC_FILTERS,
  MAP_FILTERS,
  MATH_FILTERS,
  NETWORK_FILTERS,
  NUMBER_FILTERS,
  ORDERING_FILTERS,
  PASSWORD_FILTERS,
  PATH_FILTERS,
  PATTERN_FILTERS,
  RANDOM_FILTERS,
  SIZE_FILTERS,
  TEXT_FILTERS,
  TIME_FILTERS,
  URL_FILTERS,
];
