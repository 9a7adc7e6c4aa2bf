#!/usr/bin/env node
import '../dist/kplan.js';
