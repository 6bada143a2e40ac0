<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">
  <model id="hog" timeUnits="time_unit">
    <listOfUnitDefinitions>
      <unitDefinition id="time_unit">
        <listOfUnits>
          <unit kind="second" exponent="1" scale="0" multiplier="1"/>
        </listOfUnits>
      </unitDefinition>
    </listOfUnitDefinitions>
    <listOfCompartments>
      <compartment id="cell" name="osmotic volume" spatialDimensions="3" size="29.5" constant="false"/>
    </listOfCompartments>
    <listOfSpecies>
      <species id="Hog1" compartment="cell" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="Hog1P" compartment="cell" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="Hog1PP" compartment="cell" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="Pbs2" compartment="cell" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="Pbs2P" compartment="cell" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="Sho1" compartment="cell" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="Sho1_Pbs2P" compartment="cell" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="mRNA" compartment="cell" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="Gpd1" compartment="cell" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="glycerol" compartment="cell" initialAmount="5310000" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="glycerol_out" compartment="cell" initialAmount="90000000" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="Fps1_open" compartment="cell" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
      <species id="Fps1_closed" compartment="cell" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false"/>
    </listOfSpecies>
    <listOfParameters>
      <parameter id="k_sln1" value="0.075474" constant="true"/>
      <parameter id="Ki_sln1" value="0.00940584" constant="true"/>
      <parameter id="hill_sln1" value="0.345701" constant="true"/>
      <parameter id="k_pbs2_dephos" value="0.607124" constant="true"/>
      <parameter id="k_sho1" value="0.00459138" constant="true"/>
      <parameter id="Ki_sho1" value="0.297524" constant="true"/>
      <parameter id="hill_sho1" value="2.0793" constant="true"/>
      <parameter id="k_sho1_release" value="0.00226722" constant="true"/>
      <parameter id="k_hog1_by_pbs2" value="42.6396538263077" constant="true"/>
      <parameter id="k_hog1_by_sho1" value="48.0003902091319" constant="true"/>
      <parameter id="k_hog1_dephos" value="1.78587" constant="true"/>
      <parameter id="k_transcription" value="18.1824" constant="true"/>
      <parameter id="Km_transcription" value="0.506878" constant="true"/>
      <parameter id="k_translation" value="9.06781e-05" constant="true"/>
      <parameter id="k_glycerol" value="680.818" constant="true"/>
      <parameter id="k_hog1_on_glycerol" value="46.8363" constant="true"/>
      <parameter id="Km_glycerol" value="0.420741" constant="true"/>
      <parameter id="k_fps1_closure" value="0.00529124" constant="true"/>
      <parameter id="Ki_fps1" value="0.0811033" constant="true"/>
      <parameter id="hill_fps1" value="0.628719" constant="true"/>
      <parameter id="Sln1_active" value="1" constant="true"/>
      <parameter id="Sho1_active" value="1" constant="true"/>
      <parameter id="NaCl" value="0.4" constant="true"/>
      <parameter id="shock_time" value="600" constant="true"/>
      <parameter id="volume_0" value="29.5" constant="true"/>
      <parameter id="Hog1_total" value="0.382101784980495" constant="true"/>
      <parameter id="Pbs2_total" value="0.12158807536209" constant="true"/>
      <parameter id="Sho1_total" value="0.131157507219292" constant="true"/>
      <parameter id="Fps1_total" value="0.0510557334969518" constant="true"/>
      <parameter id="phosphatase_0" value="0.0432876064599294" constant="true"/>
      <parameter id="Gpd1_0" value="0.0454266559338921" constant="true"/>
      <parameter id="mRNA_0" value="0.034" constant="true"/>
      <parameter id="RT" value="2.5203891e-06" constant="true"/>
      <parameter id="k_fps1_decay_by_hog1" value="0" constant="true"/>
      <parameter id="area_0" constant="false"/>
      <parameter id="Hog1PP_0" constant="false"/>
      <parameter id="Hog1P_0" constant="false"/>
      <parameter id="kinase_0" constant="false"/>
      <parameter id="Pbs2P_0" constant="false"/>
      <parameter id="Sho1_Pbs2P_0" constant="false"/>
      <parameter id="Pbs2_0" constant="false"/>
      <parameter id="Sho1_0" constant="false"/>
      <parameter id="basal_sln1" constant="false"/>
      <parameter id="basal_sho1" constant="false"/>
      <parameter id="k_mRNA_decay" constant="false"/>
      <parameter id="k_Gpd1_decay" constant="false"/>
      <parameter id="k_fps1_opening" constant="false"/>
      <parameter id="k_export" constant="false"/>
      <parameter id="area" constant="false"/>
      <parameter id="turgor" constant="false"/>
      <parameter id="osmolarity_in" constant="false"/>
      <parameter id="osmolarity_out" constant="false"/>
      <parameter id="shrinkage" constant="false"/>
      <parameter id="active_Hog1" constant="false"/>
      <parameter id="kinase" constant="false"/>
      <parameter id="phosphatase" constant="false"/>
    </listOfParameters>
    <listOfInitialAssignments>
      <initialAssignment symbol="Hog1">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <times/>
            <apply>
              <minus/>
              <apply>
                <minus/>
                <ci> Hog1_total </ci>
                <ci> Hog1P_0 </ci>
              </apply>
              <ci> Hog1PP_0 </ci>
            </apply>
            <ci> volume_0 </ci>
          </apply>
        </math>
      </initialAssignment>
      <initialAssignment symbol="Hog1P">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <times/>
            <ci> Hog1P_0 </ci>
            <ci> volume_0 </ci>
          </apply>
        </math>
      </initialAssignment>
      <initialAssignment symbol="Hog1PP">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <times/>
            <ci> Hog1PP_0 </ci>
            <ci> volume_0 </ci>
          </apply>
        </math>
      </initialAssignment>
      <initialAssignment symbol="Pbs2">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <times/>
            <ci> Pbs2_0 </ci>
            <ci> volume_0 </ci>
          </apply>
        </math>
      </initialAssignment>
      <initialAssignment symbol="Pbs2P">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <times/>
            <ci> Pbs2P_0 </ci>
            <ci> volume_0 </ci>
          </apply>
        </math>
      </initialAssignment>
      <initialAssignment symbol="Sho1">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <times/>
            <ci> Sho1_0 </ci>
            <ci> volume_0 </ci>
          </apply>
        </math>
      </initialAssignment>
      <initialAssignment symbol="Sho1_Pbs2P">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <times/>
            <ci> Sho1_Pbs2P_0 </ci>
            <ci> volume_0 </ci>
          </apply>
        </math>
      </initialAssignment>
      <initialAssignment symbol="mRNA">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <times/>
            <ci> mRNA_0 </ci>
            <ci> volume_0 </ci>
          </apply>
        </math>
      </initialAssignment>
      <initialAssignment symbol="Gpd1">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <times/>
            <ci> Gpd1_0 </ci>
            <ci> volume_0 </ci>
          </apply>
        </math>
      </initialAssignment>
      <initialAssignment symbol="Fps1_open">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <divide/>
            <ci> Fps1_total </ci>
            <cn type="integer"> 2 </cn>
          </apply>
        </math>
      </initialAssignment>
      <initialAssignment symbol="Fps1_closed">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <divide/>
            <ci> Fps1_total </ci>
            <cn type="integer"> 2 </cn>
          </apply>
        </math>
      </initialAssignment>
    </listOfInitialAssignments>
    <listOfRules>
      <assignmentRule variable="area_0">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <times/>
            <apply>
              <power/>
              <apply>
                <times/>
                <cn type="integer"> 36 </cn>
                <pi/>
              </apply>
              <cn type="rational"> 1 <sep/> 3 </cn>
            </apply>
            <apply>
              <power/>
              <cn type="integer"> 50 </cn>
              <cn type="rational"> 2 <sep/> 3 </cn>
            </apply>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="Hog1PP_0">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <times/>
            <cn> 0.8 </cn>
            <cn> 0.0223 </cn>
            <ci> Hog1_total </ci>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="Hog1P_0">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <divide/>
            <apply>
              <minus/>
              <apply>
                <root/>
                <degree>
                  <cn type="integer"> 2 </cn>
                </degree>
                <apply>
                  <times/>
                  <ci> Hog1PP_0 </ci>
                  <apply>
                    <minus/>
                    <apply>
                      <times/>
                      <cn type="integer"> 4 </cn>
                      <ci> Hog1_total </ci>
                    </apply>
                    <apply>
                      <times/>
                      <cn type="integer"> 3 </cn>
                      <ci> Hog1PP_0 </ci>
                    </apply>
                  </apply>
                </apply>
              </apply>
              <ci> Hog1PP_0 </ci>
            </apply>
            <cn type="integer"> 2 </cn>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="kinase_0">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <divide/>
            <apply>
              <divide/>
              <apply>
                <times/>
                <ci> k_hog1_dephos </ci>
                <ci> phosphatase_0 </ci>
                <ci> Hog1PP_0 </ci>
              </apply>
              <ci> Hog1P_0 </ci>
            </apply>
            <apply>
              <plus/>
              <ci> Sln1_active </ci>
              <ci> Sho1_active </ci>
            </apply>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="Pbs2P_0">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <divide/>
            <apply>
              <times/>
              <ci> kinase_0 </ci>
              <ci> Sln1_active </ci>
            </apply>
            <ci> k_hog1_by_pbs2 </ci>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="Sho1_Pbs2P_0">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <divide/>
            <apply>
              <times/>
              <ci> kinase_0 </ci>
              <ci> Sho1_active </ci>
            </apply>
            <ci> k_hog1_by_sho1 </ci>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="Pbs2_0">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <minus/>
            <apply>
              <minus/>
              <ci> Pbs2_total </ci>
              <ci> Pbs2P_0 </ci>
            </apply>
            <ci> Sho1_Pbs2P_0 </ci>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="Sho1_0">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <minus/>
            <ci> Sho1_total </ci>
            <ci> Sho1_Pbs2P_0 </ci>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="basal_sln1">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <divide/>
            <apply>
              <times/>
              <ci> k_pbs2_dephos </ci>
              <ci> phosphatase_0 </ci>
              <ci> Pbs2P_0 </ci>
              <apply>
                <plus/>
                <cn type="integer"> 1 </cn>
                <apply>
                  <power/>
                  <apply>
                    <divide/>
                    <ci> Hog1PP_0 </ci>
                    <ci> Ki_sln1 </ci>
                  </apply>
                  <ci> hill_sln1 </ci>
                </apply>
              </apply>
            </apply>
            <apply>
              <times/>
              <ci> k_sln1 </ci>
              <ci> Pbs2_0 </ci>
            </apply>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="basal_sho1">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <divide/>
            <apply>
              <times/>
              <ci> k_sho1_release </ci>
              <ci> Sho1_Pbs2P_0 </ci>
              <apply>
                <plus/>
                <cn type="integer"> 1 </cn>
                <apply>
                  <power/>
                  <apply>
                    <divide/>
                    <ci> Hog1PP_0 </ci>
                    <ci> Ki_sho1 </ci>
                  </apply>
                  <ci> hill_sho1 </ci>
                </apply>
              </apply>
            </apply>
            <apply>
              <times/>
              <ci> k_sho1 </ci>
              <ci> Pbs2_0 </ci>
              <ci> Sho1_0 </ci>
            </apply>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="k_mRNA_decay">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <divide/>
            <apply>
              <times/>
              <ci> k_transcription </ci>
              <ci> Hog1PP_0 </ci>
            </apply>
            <apply>
              <times/>
              <apply>
                <plus/>
                <ci> Km_transcription </ci>
                <ci> Hog1PP_0 </ci>
              </apply>
              <ci> mRNA_0 </ci>
            </apply>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="k_Gpd1_decay">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <divide/>
            <apply>
              <times/>
              <ci> k_translation </ci>
              <ci> mRNA_0 </ci>
            </apply>
            <ci> Gpd1_0 </ci>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="k_fps1_opening">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <times/>
            <cn> 0.5 </cn>
            <ci> k_fps1_closure </ci>
            <apply>
              <plus/>
              <cn type="integer"> 1 </cn>
              <apply>
                <power/>
                <apply>
                  <divide/>
                  <ci> Hog1PP_0 </ci>
                  <ci> Ki_fps1 </ci>
                </apply>
                <ci> hill_fps1 </ci>
              </apply>
            </apply>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="k_export">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <divide/>
            <apply>
              <divide/>
              <apply>
                <times/>
                <ci> volume_0 </ci>
                <ci> k_glycerol </ci>
                <ci> Gpd1_0 </ci>
                <apply>
                  <plus/>
                  <cn type="integer"> 1 </cn>
                  <apply>
                    <times/>
                    <ci> k_hog1_on_glycerol </ci>
                    <ci> Hog1PP_0 </ci>
                  </apply>
                </apply>
              </apply>
              <apply>
                <plus/>
                <ci> Km_glycerol </ci>
                <apply>
                  <times/>
                  <ci> Gpd1_0 </ci>
                  <apply>
                    <plus/>
                    <cn type="integer"> 1 </cn>
                    <apply>
                      <times/>
                      <ci> k_hog1_on_glycerol </ci>
                      <ci> Hog1PP_0 </ci>
                    </apply>
                  </apply>
                </apply>
              </apply>
            </apply>
            <apply>
              <times/>
              <cn> 0.5 </cn>
              <ci> area_0 </ci>
              <cn type="integer"> 178200 </cn>
            </apply>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="area">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <times/>
            <apply>
              <power/>
              <apply>
                <times/>
                <cn type="integer"> 36 </cn>
                <pi/>
              </apply>
              <cn type="rational"> 1 <sep/> 3 </cn>
            </apply>
            <apply>
              <power/>
              <apply>
                <plus/>
                <ci> cell </ci>
                <cn> 20.5 </cn>
              </apply>
              <cn type="rational"> 2 <sep/> 3 </cn>
            </apply>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="turgor">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <max/>
            <cn type="integer"> 0 </cn>
            <apply>
              <plus/>
              <apply>
                <times/>
                <cn> 14.3 </cn>
                <apply>
                  <ln/>
                  <apply>
                    <divide/>
                    <apply>
                      <plus/>
                      <ci> cell </ci>
                      <cn> 20.5 </cn>
                    </apply>
                    <cn type="integer"> 50 </cn>
                  </apply>
                </apply>
              </apply>
              <cn> 0.61 </cn>
            </apply>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="osmolarity_in">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <divide/>
            <apply>
              <plus/>
              <ci> glycerol </ci>
              <apply>
                <times/>
                <apply>
                  <plus/>
                  <cn type="integer"> 80000 </cn>
                  <apply>
                    <divide/>
                    <cn> 0.61 </cn>
                    <ci> RT </ci>
                  </apply>
                </apply>
                <ci> volume_0 </ci>
              </apply>
            </apply>
            <ci> cell </ci>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="osmolarity_out">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <plus/>
            <apply>
              <divide/>
              <ci> glycerol_out </ci>
              <cn type="integer"> 50000 </cn>
            </apply>
            <cn type="integer"> 258200 </cn>
            <apply>
              <times/>
              <cn type="e-notation"> 1.86 <sep/> 6 </cn>
              <ci> NaCl </ci>
              <piecewise>
                <piece>
                  <apply>
                    <minus/>
                    <cn type="integer"> 1 </cn>
                    <apply>
                      <exp/>
                      <apply>
                        <divide/>
                        <apply>
                          <minus/>
                          <apply>
                            <max/>
                            <cn type="integer"> 0 </cn>
                            <apply>
                              <minus/>
                              <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
                              <ci> shock_time </ci>
                            </apply>
                          </apply>
                        </apply>
                        <cn type="integer"> 10 </cn>
                      </apply>
                    </apply>
                  </apply>
                  <apply>
                    <geq/>
                    <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
                    <ci> shock_time </ci>
                  </apply>
                </piece>
                <otherwise>
                  <cn type="integer"> 0 </cn>
                </otherwise>
              </piecewise>
            </apply>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="shrinkage">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <minus/>
            <cn type="integer"> 1 </cn>
            <apply>
              <divide/>
              <ci> area </ci>
              <ci> area_0 </ci>
            </apply>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="active_Hog1">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <divide/>
            <ci> Hog1PP </ci>
            <ci> cell </ci>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="kinase">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <divide/>
            <apply>
              <plus/>
              <apply>
                <times/>
                <ci> k_hog1_by_pbs2 </ci>
                <ci> Pbs2P </ci>
              </apply>
              <apply>
                <times/>
                <ci> k_hog1_by_sho1 </ci>
                <ci> Sho1_Pbs2P </ci>
              </apply>
            </apply>
            <ci> cell </ci>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="phosphatase">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <divide/>
            <apply>
              <times/>
              <ci> phosphatase_0 </ci>
              <ci> volume_0 </ci>
            </apply>
            <ci> cell </ci>
          </apply>
        </math>
      </assignmentRule>
      <rateRule variable="cell">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <times/>
            <apply>
              <minus/>
              <cn> 0.013 </cn>
            </apply>
            <ci> area </ci>
            <apply>
              <plus/>
              <ci> turgor </ci>
              <apply>
                <times/>
                <ci> RT </ci>
                <apply>
                  <minus/>
                  <ci> osmolarity_out </ci>
                  <ci> osmolarity_in </ci>
                </apply>
              </apply>
            </apply>
          </apply>
        </math>
      </rateRule>
    </listOfRules>
    <listOfReactions>
      <reaction id="sln1_branch" reversible="false">
        <listOfReactants>
          <speciesReference species="Pbs2" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Pbs2P" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply>
                <times/>
                <ci> Sln1_active </ci>
                <ci> k_sln1 </ci>
                <apply>
                  <max/>
                  <cn type="integer"> 0 </cn>
                  <apply>
                    <plus/>
                    <ci> shrinkage </ci>
                    <ci> basal_sln1 </ci>
                  </apply>
                </apply>
                <ci> Pbs2 </ci>
              </apply>
              <apply>
                <plus/>
                <cn type="integer"> 1 </cn>
                <apply>
                  <power/>
                  <apply>
                    <divide/>
                    <ci> active_Hog1 </ci>
                    <ci> Ki_sln1 </ci>
                  </apply>
                  <ci> hill_sln1 </ci>
                </apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="pbs2_dephos" reversible="false">
        <listOfReactants>
          <speciesReference species="Pbs2P" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Pbs2" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_pbs2_dephos </ci>
              <ci> phosphatase </ci>
              <ci> Pbs2P </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="sho1_branch" reversible="false">
        <listOfReactants>
          <speciesReference species="Pbs2" stoichiometry="1" constant="true"/>
          <speciesReference species="Sho1" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Sho1_Pbs2P" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply>
                <divide/>
                <apply>
                  <times/>
                  <ci> Sho1_active </ci>
                  <ci> k_sho1 </ci>
                  <apply>
                    <max/>
                    <cn type="integer"> 0 </cn>
                    <apply>
                      <plus/>
                      <ci> shrinkage </ci>
                      <ci> basal_sho1 </ci>
                    </apply>
                  </apply>
                  <ci> Pbs2 </ci>
                  <ci> Sho1 </ci>
                </apply>
                <ci> cell </ci>
              </apply>
              <apply>
                <plus/>
                <cn type="integer"> 1 </cn>
                <apply>
                  <power/>
                  <apply>
                    <divide/>
                    <ci> active_Hog1 </ci>
                    <ci> Ki_sho1 </ci>
                  </apply>
                  <ci> hill_sho1 </ci>
                </apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="sho1_release" reversible="false">
        <listOfReactants>
          <speciesReference species="Sho1_Pbs2P" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Pbs2" stoichiometry="1" constant="true"/>
          <speciesReference species="Sho1" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_sho1_release </ci>
              <ci> Sho1_Pbs2P </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="hog1_phos" reversible="false">
        <listOfReactants>
          <speciesReference species="Hog1" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Hog1P" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> kinase </ci>
              <ci> Hog1 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="hog1p_dephos" reversible="false">
        <listOfReactants>
          <speciesReference species="Hog1P" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Hog1" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_hog1_dephos </ci>
              <ci> phosphatase </ci>
              <ci> Hog1P </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="hog1p_phos" reversible="false">
        <listOfReactants>
          <speciesReference species="Hog1P" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Hog1PP" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> kinase </ci>
              <ci> Hog1P </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="hog1pp_dephos" reversible="false">
        <listOfReactants>
          <speciesReference species="Hog1PP" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Hog1P" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_hog1_dephos </ci>
              <ci> phosphatase </ci>
              <ci> Hog1PP </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="transcription" reversible="false">
        <listOfProducts>
          <speciesReference species="mRNA" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="Hog1PP"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply>
                <times/>
                <ci> k_transcription </ci>
                <ci> Hog1PP </ci>
              </apply>
              <apply>
                <plus/>
                <ci> Km_transcription </ci>
                <ci> active_Hog1 </ci>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="mRNA_decay" reversible="false">
        <listOfReactants>
          <speciesReference species="mRNA" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_mRNA_decay </ci>
              <ci> mRNA </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="translation" reversible="false">
        <listOfProducts>
          <speciesReference species="Gpd1" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="mRNA"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_translation </ci>
              <ci> mRNA </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="Gpd1_decay" reversible="false">
        <listOfReactants>
          <speciesReference species="Gpd1" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_Gpd1_decay </ci>
              <ci> Gpd1 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="glycerol_production" reversible="false">
        <listOfProducts>
          <speciesReference species="glycerol" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="Gpd1"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply>
                <times/>
                <ci> cell </ci>
                <ci> k_glycerol </ci>
                <apply>
                  <divide/>
                  <ci> Gpd1 </ci>
                  <ci> cell </ci>
                </apply>
                <apply>
                  <plus/>
                  <cn type="integer"> 1 </cn>
                  <apply>
                    <times/>
                    <ci> k_hog1_on_glycerol </ci>
                    <ci> active_Hog1 </ci>
                  </apply>
                </apply>
              </apply>
              <apply>
                <plus/>
                <ci> Km_glycerol </ci>
                <apply>
                  <times/>
                  <apply>
                    <divide/>
                    <ci> Gpd1 </ci>
                    <ci> cell </ci>
                  </apply>
                  <apply>
                    <plus/>
                    <cn type="integer"> 1 </cn>
                    <apply>
                      <times/>
                      <ci> k_hog1_on_glycerol </ci>
                      <ci> active_Hog1 </ci>
                    </apply>
                  </apply>
                </apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="glycerol_export" reversible="true">
        <listOfReactants>
          <speciesReference species="glycerol" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="glycerol_out" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="Fps1_open"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <apply>
                <divide/>
                <ci> Fps1_open </ci>
                <ci> Fps1_total </ci>
              </apply>
              <ci> k_export </ci>
              <ci> area </ci>
              <apply>
                <minus/>
                <apply>
                  <divide/>
                  <ci> glycerol </ci>
                  <ci> cell </ci>
                </apply>
                <apply>
                  <divide/>
                  <ci> glycerol_out </ci>
                  <cn type="integer"> 50000 </cn>
                </apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="fps1_closure" reversible="false">
        <listOfReactants>
          <speciesReference species="Fps1_open" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Fps1_closed" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply>
                <times/>
                <ci> k_fps1_closure </ci>
                <ci> Fps1_open </ci>
              </apply>
              <apply>
                <plus/>
                <cn type="integer"> 1 </cn>
                <apply>
                  <power/>
                  <apply>
                    <divide/>
                    <ci> turgor </ci>
                    <cn> 0.61 </cn>
                  </apply>
                  <cn type="integer"> 2 </cn>
                </apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="fps1_opening" reversible="false">
        <listOfReactants>
          <speciesReference species="Fps1_closed" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Fps1_open" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply>
                <times/>
                <ci> k_fps1_opening </ci>
                <ci> Fps1_closed </ci>
              </apply>
              <apply>
                <plus/>
                <cn type="integer"> 1 </cn>
                <apply>
                  <power/>
                  <apply>
                    <divide/>
                    <ci> active_Hog1 </ci>
                    <ci> Ki_fps1 </ci>
                  </apply>
                  <ci> hill_fps1 </ci>
                </apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="fps1_decay_by_hog1" reversible="false">
        <listOfReactants>
          <speciesReference species="Fps1_open" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_fps1_decay_by_hog1 </ci>
              <ci> active_Hog1 </ci>
              <ci> Fps1_open </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
    </listOfReactions>
  </model>
</sbml>
