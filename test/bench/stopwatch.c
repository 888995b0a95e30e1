/*
 * usage: stopwatch ROUNDS COMMAND...
 * Runs the commands in turn, round after round, so that a busy spell slows them alike. Prints for each its median
 * wall time in ms and its peak memory in KiB. A command is split at spaces, and may begin with NAME=value words.
 */
#include <fcntl.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

enum { MAX_COMMANDS = 8, MAX_WORDS = 32, MAX_ROUNDS = 2000 };

struct command {
	char *environment[MAX_WORDS], *words[MAX_WORDS];
	double ms[MAX_ROUNDS];
	int64_t peak_kib;
};

static void split(char *line, struct command *command)
{
	size_t variables = 0, words = 0;

	for (char *word = strtok(line, " "); word && variables + words + 1 < MAX_WORDS; word = strtok(NULL, " ")) {
		if (!words && strchr(word, '='))
			command->environment[variables++] = word;
		else
			command->words[words++] = word;
	}
}

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static double run(struct command *command, const posix_spawn_file_actions_t *quiet)
{
	const double start = now_ms();
	struct rusage usage;
	pid_t pid = 0;
	int status = 0;

	if (!command->words[0] ||
	    posix_spawn(&pid, command->words[0], quiet, NULL, command->words, command->environment) ||
	    wait4(pid, &status, 0, &usage) < 0 || status) {
		fprintf(stderr, "stopwatch: %s failed\n", command->words[0] ? command->words[0] : "an empty command");
		exit(1);
	}
	if (usage.ru_maxrss > command->peak_kib)
		command->peak_kib = usage.ru_maxrss;
	return now_ms() - start;
}

static int compare(const void *a, const void *b)
{
	const double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

int main(int argc, char **argv)
{
	static struct command commands[MAX_COMMANDS];
	const size_t rounds = argc > 2 ? strtoul(argv[1], NULL, 10) : 0, count = (size_t)argc - 2;
	posix_spawn_file_actions_t quiet;

	if (!rounds || rounds > MAX_ROUNDS || count > MAX_COMMANDS) {
		fputs("usage: stopwatch ROUNDS COMMAND...\n", stderr);
		return 2;
	}
	posix_spawn_file_actions_init(&quiet);
	posix_spawn_file_actions_addopen(&quiet, 1, "/dev/null", O_WRONLY, 0);
	posix_spawn_file_actions_adddup2(&quiet, 1, 2);
	for (size_t i = 0; i < count; i++) {
		split(argv[i + 2], &commands[i]);
		(void)run(&commands[i], &quiet); /* warms the caches */
	}
	for (size_t round = 0; round < rounds; round++)
		for (size_t i = 0; i < count; i++)
			commands[i].ms[round] = run(&commands[i], &quiet);
	for (size_t i = 0; i < count; i++) {
		qsort(commands[i].ms, rounds, sizeof *commands[i].ms, compare);
		printf("%.3f %lld\n", commands[i].ms[rounds / 2], (long long)commands[i].peak_kib);
	}
	return 0;
}
