/* The state machine: keys with text values, in memory. The caller does the locking. */
#pragma once
#include <stdio.h>

/* A value is at most this long in a command, and so is a key. */
#define LONGEST_WORD 255

/* Whether this is a command that goes through the log: get, put, cas or add, with its arguments. */
int store_accepts(const char *command);

/* Carries out such a command and returns its answer, which the caller frees. */
char *store_apply(const char *command);

/* Prints " KEY=VALUE" for each key with this prefix. */
void store_dump(const char *prefix, FILE *output);
