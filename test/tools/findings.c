/* Prints the table of findings, an area and an id to a line, for the test of the manual. */
#include "../../src/doctor/doctor.h"

#include <stdio.h>

int main(void)
{
	for (size_t i = 0; i < FINDING_COUNT; i++)
		printf("%s %s\n", finding_infos[i].area, finding_infos[i].id);
	return 0;
}
