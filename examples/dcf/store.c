#define _GNU_SOURCE
#include "store.h"

#include <err.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* How a key that does not exist is written, in an answer and in a cas. */
#define ABSENT "-"

struct item {
    char *key;
    char *value;
    struct item *next;
};

struct command {
    char verb[LONGEST_WORD + 1], key[LONGEST_WORD + 1], first[LONGEST_WORD + 1], second[LONGEST_WORD + 1];
};

static void *tree;
static struct item *items;

static char *join(const char *a, const char *b, const char *c)
{
    char *text;
    if (asprintf(&text, "%s%s%s", a, b, c) < 0) err(1, "fatal: no memory");
    return text;
}

static int compare(const void *a, const void *b)
{
    return strcmp(((const struct item *)a)->key, ((const struct item *)b)->key);
}

static struct item *find(char *key)
{
    struct item **found = tfind(&(struct item){ .key = key }, &tree, compare);
    return found ? *found : NULL;
}

static void set(char *key, char *value)
{
    struct item *item = find(key);
    if (!item) {
        if (!(item = malloc(sizeof *item))) err(1, "fatal: no memory");
        *item = (struct item){ .key = join(key, "", ""), .next = items };
        if (!tsearch(item, &tree, compare)) err(1, "fatal: no memory");
        items = item;
    }
    free(item->value);
    item->value = value;
}

static int parse(const char *text, struct command *command)
{
    char excess;
    int words = sscanf(text, "%255s %255s %255s %255s %c", command->verb, command->key, command->first, command->second, &excess);
    if (words < 2) return 0;
    if (strcmp(command->verb, "get") == 0) return words == 2;
    if (strcmp(command->verb, "cas") == 0) return words == 4;
    return words == 3 && (strcmp(command->verb, "put") == 0 || strcmp(command->verb, "add") == 0);
}

int store_accepts(const char *text)
{
    struct command command;
    return parse(text, &command);
}

char *store_apply(const char *text)
{
    struct command command;
    if (!parse(text, &command)) errx(1, "fatal: the log holds an entry that no node wrote");
    const struct item *item = find(command.key);
    const char *value = item ? item->value : ABSENT;

    if (strcmp(command.verb, "get") == 0) return join("ok ", value, "");
    if (strcmp(command.verb, "put") == 0) {
        set(command.key, join(command.first, "", ""));
    } else if (strcmp(command.verb, "add") == 0) {
        set(command.key, join(item ? value : "", command.first, ","));
    } else if (strcmp(value, command.first) == 0) {
        set(command.key, join(command.second, "", ""));
    } else {
        return join("ok mismatch", "", "");
    }
    return join("ok", "", "");
}

void store_dump(const char *prefix, FILE *output)
{
    for (const struct item *item = items; item; item = item->next) {
        if (strncmp(item->key, prefix, strlen(prefix)) == 0) fprintf(output, " %s=%s", item->key, item->value);
    }
}
