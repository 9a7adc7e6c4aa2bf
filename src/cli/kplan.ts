import { main } from './main.ts';
import { kplanProgram } from './program.ts';

void main(kplanProgram());
