import { main } from './main.ts';
import { kapplyProgram } from './program.ts';

void main(kapplyProgram());
