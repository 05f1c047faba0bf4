export function bcrypt(): typeof import("bcryptjs");
export function entities(): typeof import("entities/decode");
export function yaml(): typeof import("yaml");
